// The list of built-in queue designs.
#pragma once

#include "shmsim/algorithms/queues/byte_ring.hpp"
#include "shmsim/algorithms/queues/fastbox.hpp"
#include "shmsim/algorithms/queues/fastforward.hpp"
#include "shmsim/algorithms/queues/lamport.hpp"
#include "shmsim/algorithms/queues/nemesis.hpp"
#include "shmsim/algorithms/queues/pair_ring.hpp"
#include "shmsim/algorithms/queues/slot_ring.hpp"

namespace shmsim {

/// Passes a queue's class template as a value.
template <template <class> class Q>
struct QueueType {};

/// Calls `visit(type, describe)` for each design, where `describe()` gives its `QueueDesign`.
template <class Visit>
void for_each_built_in_queue(Visit visit) {
  visit(QueueType<PairRingQueue>(), pair_ring_design);
  visit(QueueType<LamportQueue>(), lamport_design);
  visit(QueueType<FastForwardQueue>(), fastforward_design);
  visit(QueueType<FastboxQueue>(), fastbox_design);
  visit(QueueType<NemesisQueue>(), nemesis_design);
  visit(QueueType<ByteRingQueue>(), byte_ring_design);
  visit(QueueType<SlotRingQueue>(), slot_ring_design);
}

}  // namespace shmsim
