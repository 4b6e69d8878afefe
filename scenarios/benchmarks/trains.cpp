#include "shmsim/scenarios/benchmarks/trains.hpp"

#include <algorithm>
#include <bit>

#include "shmsim/algorithms/queues/packet.hpp"

namespace shmsim {
namespace {

/// Trains are only for a call in which each of many ranks has a block for every peer. Little of its
/// time goes into filling and draining the pipeline of a message, which trains would lengthen.
constexpr int least_ranks = 32;
/// A call with fewer fragments takes under 0.2 s to simulate in full.
constexpr std::size_t least_fragments = 60'000;

/// A message and a queue keep at least this many packets, so that the sender's copies still overlap
/// the receiver's. With half as many in the queue, a ring allgather came out up to 7% too fast.
constexpr std::size_t least_packets_in_message = 8;
constexpr std::size_t least_packets_in_queue = 16;

}  // namespace

void send_in_trains(Library& library, std::size_t message_bytes) {
  Messaging messaging = library.messaging();
  Geometry& geometry = messaging.geometry;
  if (geometry.cells == 0 || messaging.cma || messaging.xpmem) return;
  // Eager messages are not charged as trains, so they must hardly have fragments.
  if (messaging.eager_limit > 2 * geometry.cell_bytes) return;

  std::size_t length =
      std::min(max_frame_bytes, message_bytes / least_packets_in_message) / geometry.cell_bytes;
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

Library with_trains(Library library, const Benchmark& benchmark, int ranks) {
  if (benchmark.iterations || benchmark.method == Method::back_to_back) return library;
  // Any rank but the root is a typical one.
  const int rank = (benchmark.root + 1) % ranks;
  const std::size_t buffer_bytes = benchmark.op->buffer_bytes(benchmark, rank, ranks);
  if (ranks < least_ranks || buffer_bytes < ranks * benchmark.bytes ||
      ranks * buffer_bytes < least_fragments * library.messaging().geometry.cell_bytes) {
    return library;
  }
  send_in_trains(library, benchmark.bytes);
  // The first calls, before the library turns to its shared-memory barrier, would be costly too.
  if (library.messaging().train_length > 1) library.change("calls_until_established", 0);
  return library;
}

}  // namespace shmsim
