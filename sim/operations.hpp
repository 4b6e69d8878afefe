// Tells an observer of a rank's operations, and pauses the rank if the observer wants that.
#pragma once

#include "shmsim/sim/timeline.hpp"

namespace shmsim::sim {

[[gnu::cold]] void tell_of(Timeline& timeline, Operation::Kind kind, std::memory_order order,
                           const Place& place, std::size_t bytes);

/// Without a place for a fence or a poll.
inline void report(Timeline& timeline, Operation::Kind kind, std::memory_order order,
                   const Place& place = {}) {
  if (timeline.observer() != nullptr) [[unlikely]] {
    tell_of(timeline, kind, order, place, place.allocation != nullptr ? sizeof(Word) : 0);
  }
}

/// Comes before the pass, since only the rank's other operations can order it. A rank's ordinary
/// variables are left out.
inline void report_pass(Timeline& timeline, std::span<const Place> sources,
                        const Place& destination, std::size_t bytes) {
  if (timeline.observer() == nullptr) [[likely]] {
    return;
  }
  const auto tell = [&](Operation::Kind kind, const Place& place) {
    if (place.allocation != nullptr)
      tell_of(timeline, kind, std::memory_order_relaxed, place, bytes);
  };
  for (const Place& source : sources) tell(Operation::Kind::read, source);
  tell(Operation::Kind::write, destination);
}

}  // namespace shmsim::sim
