// The list of queue designs. Settings, listings, tests and the endpoints all follow from it.
#pragma once

#include <tuple>

#include "shmsim/algorithms/queues/byte_ring.hpp"
#include "shmsim/algorithms/queues/fastbox.hpp"
#include "shmsim/algorithms/queues/fastforward.hpp"
#include "shmsim/algorithms/queues/lamport.hpp"
#include "shmsim/algorithms/queues/nemesis.hpp"
#include "shmsim/algorithms/queues/pair_ring.hpp"
#include "shmsim/algorithms/queues/slot_ring.hpp"

namespace shmsim {

template <template <class> class Q>
struct QueueEntry {
  const QueueDesign& design;
};

inline constexpr std::tuple queue_list{
    QueueEntry<PairRingQueue>{pair_ring_design},      QueueEntry<LamportQueue>{lamport_design},
    QueueEntry<FastForwardQueue>{fastforward_design}, QueueEntry<FastboxQueue>{fastbox_design},
    QueueEntry<NemesisQueue>{nemesis_design},         QueueEntry<ByteRingQueue>{byte_ring_design},
    QueueEntry<SlotRingQueue>{slot_ring_design},
};

}  // namespace shmsim
