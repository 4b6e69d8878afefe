// A shortcut for calls that send very many fragments through the queues. docs/model.md describes
// it.
#pragma once

#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"

namespace shmsim {

/// Lets one packet carry a train of fragments of a two-copy message of about `message_bytes`. The
/// queues get fewer and larger cells, so the bytes in flight, the use of the caches and the load on
/// the links stay the same. Does nothing if the queues or the message are too short for that.
void send_in_trains(Library& library, std::size_t message_bytes);

/// Returns the library with trains if they are safe and worthwhile for this benchmark, and
/// otherwise unchanged.
Library with_trains(Library library, const Benchmark& benchmark, int ranks);

}  // namespace shmsim
