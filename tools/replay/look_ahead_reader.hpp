// One rank's events, with look-ahead: to start a receive, a replay must know how it completes.
#pragma once

#include "shmsim/base/search.hpp"
#include "shmsim/tools/replay/recording.hpp"
#include "shmsim/trace/recording/reader.hpp"

namespace shmsim {

class LookAheadReader {
 public:
  LookAheadReader(const Recording& recorded, int rank)
      : reader_(recorded.directory, recorded.definitions, rank),
        outcomes_(recorded.of_rank[rank].distant_outcomes) {
    refill();
  }

  /// The event `steps` after the current one, or null beyond the end. `steps` must be less than
  /// `Recording::look_ahead`.
  const Event* ahead(std::size_t steps) const {
    return replayed_ + steps < read_ ? &ring_[(replayed_ + steps) % ring_events] : nullptr;
  }

  void advance() {
    for (const Action& action : ahead(0)->actions) {
      if (is_outcome(action)) outcomes_.erase(action.request);
    }
    if (++replayed_ % batch == 0) refill();
    // The host's cache has lost these since they were read, to the events of the other ranks.
    prefetch_object(ring_[(replayed_ + 2) % ring_events]);
    if (const Event* next = ahead(1); next != nullptr && !next->actions.empty()) {
      prefetch_object(next->actions.front());
    }
  }

  /// The action that says in full what the request that `start` begins does. Null if the
  /// request is cancelled, or is a wildcard that never matches.
  const Action* as_matched(const Action& start) const {
    const auto found = outcomes_.find(start.request);
    if (found == outcomes_.end()) return start.has(Action::wildcard) ? nullptr : &start;
    return found->second.kind == Action::Kind::cancel ? nullptr : &found->second;
  }

 private:
  /// Reading is quicker for several events at a time.
  static constexpr std::size_t batch = 32;
  static constexpr std::size_t ring_events = Recording::look_ahead + batch;

  void refill() {
    for (; read_ < replayed_ + ring_events; ++read_) {
      Event& event = ring_[read_ % ring_events];
      if (!reader_.read(event)) return;
      for (const Action& action : event.actions) {
        if (is_outcome(action)) outcomes_[action.request] = action;
      }
    }
  }

  recording::Reader reader_;
  Outcomes outcomes_;
  std::vector<Event> ring_{ring_events};
  std::size_t replayed_ = 0;
  std::size_t read_ = 0;
};

}  // namespace shmsim
