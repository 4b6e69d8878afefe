#include "shmsim/scenarios/benchmarks/shortcuts.hpp"

#include <algorithm>
#include <bit>

#include "shmsim/algorithms/queues/packet.hpp"
#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/scenarios/benchmarks/warmup.hpp"

namespace shmsim {
namespace {

/// Smaller jobs are quick to simulate in full.
constexpr int least_ranks = 32;

/// Which pairs get a box depends on the order in which they reach the threshold. With a lower one
/// than this, pairs that send one, two or more messages in a call reach it in another order.
constexpr std::size_t least_box_threshold = 4;

/// A call with fewer fragments takes under 0.2 s to simulate in full.
constexpr std::size_t least_fragments = 60'000;

/// A message and a queue keep at least this many packets, so that the sender's copies still overlap
/// the receiver's. With half as many in the queue, a ring allgather came out up to 7% too fast.
constexpr std::size_t least_packets_in_message = 8;
constexpr std::size_t least_packets_in_queue = 16;
constexpr std::size_t longest_train = 4;

/// More messages than this compete for the cells of a queue. The times of calls then scatter, and
/// trains changed their mean by up to 40%.
constexpr std::size_t most_sends_at_once = 2;

/// This is several times the caches of any node, so it does not matter what they held before.
constexpr std::size_t least_bytes_of_one_call = 8 * gib;

/// Whether the pairs that get a box are decided by the order in which handshakes end. Any change to
/// the warm-up then picks other pairs, which can move the time by a tenth.
bool is_race_for_boxes(const Benchmark& benchmark, const Messaging& messaging) {
  return messaging.geometry.box_threshold > 0 &&
         benchmark.op->any_collective() == Collective::alltoall &&
         benchmark.bytes > messaging.eager_limit;
}

}  // namespace

void send_in_trains(Library& library, std::size_t message_bytes) {
  Messaging messaging = library.messaging();
  Geometry& geometry = messaging.geometry;
  if (!messaging.queue->carries_trains || messaging.cma || messaging.xpmem) return;
  // Eager messages are not charged as trains, so they must hardly have fragments.
  if (messaging.eager_limit > 2 * geometry.cell_bytes) return;

  const std::size_t packet_bytes =
      std::min(max_frame_bytes, message_bytes / least_packets_in_message);
  std::size_t length = std::min(longest_train, packet_bytes / geometry.cell_bytes);
  for (const std::size_t capacity : {geometry.cells, geometry.slots, geometry.pipeline_depth}) {
    if (capacity > 0) length = std::min(length, capacity / least_packets_in_queue);
  }
  length = std::bit_floor(length);
  if (length < 2) return;
  messaging.train_length = length;
  geometry.cell_bytes *= length;
  geometry.cells /= length;
  geometry.slots /= length;
  library.set_messaging(std::move(messaging));
}

void open_boxes_sooner(Library& library) {
  if (library.messaging().geometry.box_threshold > least_box_threshold) {
    library.change("box_threshold", least_box_threshold);
  }
}

Shortcuts shortcuts_for(const Library& library, const Benchmark& benchmark, int ranks,
                        const CountSends& count_sends) {
  Shortcuts shortcuts{library};
  if (benchmark.iterations || ranks_can_run_ahead(benchmark) || ranks < least_ranks)
    return shortcuts;
  if (!is_race_for_boxes(benchmark, library.messaging())) open_boxes_sooner(shortcuts.library);
  shortcuts.warm_rings = true;
  if (benchmark.method == Method::back_to_back) return shortcuts;
  // The errors of the other shortcuts are known only for equal blocks that all start together.
  if (!benchmark.op->is_basic() || !has_usual_conditions(benchmark)) return shortcuts;

  // The rest is only for a call in which each rank has a block for every peer. Little of its time
  // goes into filling and draining the pipeline of a message, which trains would lengthen.
  const int typical_rank = (benchmark.root + 1) % ranks;
  const std::size_t buffer_bytes = benchmark.op->buffer_bytes(benchmark, typical_rank, ranks);
  const std::size_t all_bytes = ranks * buffer_bytes;
  if (buffer_bytes < ranks * benchmark.bytes ||
      all_bytes < least_fragments * library.messaging().geometry.cell_bytes) {
    return shortcuts;
  }
  Library quicker = shortcuts.library;
  // The first calls, before the library turns to its shared-memory barrier, would be costly too.
  quicker.change("calls_until_established", 0);
  send_in_trains(quicker, benchmark.bytes);
  const bool one_call = all_bytes >= least_bytes_of_one_call && quicker.warm_up_calls() == 1;
  if (!one_call && quicker.messaging().train_length == 1) return shortcuts;

  const std::size_t sends = count_sends(quicker);
  if (sends == 0 || sends > most_sends_at_once) return shortcuts;
  return {std::move(quicker), /*warm_rings=*/true, one_call};
}

}  // namespace shmsim
