// One rank's events, with look-ahead: to start a receive, a replay must know how it completes.
#pragma once

#include "shmsim/tools/replay/recording.hpp"
#include "shmsim/trace/recording/reader.hpp"

namespace shmsim {

class LookAheadReader {
 public:
  LookAheadReader(const Recording& recorded, int rank)
      : reader_(recorded.directory, recorded.definitions, rank),
        outcomes_(recorded.of_rank[rank].distant_outcomes) {
    while (read_ < ring_.size() && read_one()) {
    }
  }

  /// The event `steps` after the current one, or null beyond the end. `steps` must be less than
  /// `Recording::look_ahead`.
  const Event* ahead(std::size_t steps) const {
    return replayed_ + steps < read_ ? &ring_[(replayed_ + steps) % ring_.size()] : nullptr;
  }

  void advance() {
    for (const Action& action : ahead(0)->actions) {
      if (is_outcome(action)) outcomes_.erase(action.request);
    }
    ++replayed_;
    read_one();
  }

  /// The action that holds the actual peer and tag of the request that `start` begins. Null if
  /// the request is cancelled, or is a wildcard that never matches.
  const Action* as_matched(const Action& start) const {
    const auto found = outcomes_.find(start.request);
    if (found == outcomes_.end()) return start.has(Action::wildcard) ? nullptr : &start;
    return found->second.kind == Action::Kind::cancel ? nullptr : &found->second;
  }

 private:
  bool read_one() {
    Event& event = ring_[read_ % ring_.size()];
    if (!reader_.read(event)) return false;
    ++read_;
    for (const Action& action : event.actions) {
      if (is_outcome(action)) outcomes_[action.request] = action;
    }
    return true;
  }

  recording::Reader reader_;
  Outcomes outcomes_;
  std::vector<Event> ring_{Recording::look_ahead};
  std::size_t replayed_ = 0;
  std::size_t read_ = 0;
};

}  // namespace shmsim
