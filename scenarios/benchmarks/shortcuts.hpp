// The shortcuts that a simulation of many ranks takes, if the user leaves the number of calls open.
// docs/model.md describes them.
#pragma once

#include <functional>

#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"

namespace shmsim {

struct Shortcuts {
  Library library;          ///< It may send trains, and need fewer calls to warm up.
  bool warm_rings = false;  ///< As in `sim::Options`.
  /// A call has so many messages that their times average out within it.
  bool one_call = false;
};

/// Returns how many sends a rank starts in a call with this library, before it waits for any.
using CountSends = std::function<std::size_t(const Library&)>;

/// Returns the shortcuts that are safe and worthwhile for this benchmark.
Shortcuts shortcuts_for(const Library& library, const Benchmark& benchmark, int ranks,
                        const CountSends& count_sends);

/// Makes a library that has boxes reach its steady state in fewer calls.
void open_boxes_sooner(Library& library);

/// Lets one packet carry a train of fragments of a two-copy message of about `message_bytes`. The
/// queues get fewer and larger cells, so the bytes in flight, the use of the caches and the load on
/// the links stay the same. Does nothing if the queues or the message are too short for that.
void send_in_trains(Library& library, std::size_t message_bytes);

}  // namespace shmsim
