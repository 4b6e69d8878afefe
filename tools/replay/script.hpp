// One rank's events, with look-ahead: to start a receive, a replay must know how it completes.
#pragma once

#include "shmsim/tools/replay/recording.hpp"
#include "shmsim/trace/recording/reader.hpp"

namespace shmsim {

class Script {
 public:
  Script(const Recording& recorded, int rank)
      : reader_(recorded.directory, recorded.definitions, rank),
        outcomes_(recorded.of_rank[rank].distant_outcomes) {
    while (read_ < window_.size() && read_one()) {
    }
  }

  /// The event `steps` after the current one, or null beyond the end. `steps` must be less than
  /// `Recording::look_ahead`.
  const Event* ahead(std::size_t steps) const {
    return played_ + steps < read_ ? &window_[(played_ + steps) % window_.size()] : nullptr;
  }

  void advance() {
    for (const Act& act : ahead(0)->acts) {
      if (is_outcome(act)) outcomes_.erase(act.request);
    }
    ++played_;
    read_one();
  }

  /// The operation that holds the actual peer and tag of the request that `start` begins. Null if
  /// the request is cancelled, or is a wildcard that never matches.
  const Act* as_matched(const Act& start) const {
    const auto found = outcomes_.find(start.request);
    if (found == outcomes_.end()) return start.has(Act::wildcard) ? nullptr : &start;
    return found->second.kind == Act::Kind::cancel ? nullptr : &found->second;
  }

 private:
  bool read_one() {
    Event& event = window_[read_ % window_.size()];
    if (!reader_.read(event)) return false;
    ++read_;
    for (const Act& act : event.acts) {
      if (is_outcome(act)) outcomes_[act.request] = act;
    }
    return true;
  }

  recording::Reader reader_;
  Outcomes outcomes_;
  std::vector<Event> window_{Recording::look_ahead};
  std::size_t played_ = 0;
  std::size_t read_ = 0;
};

}  // namespace shmsim
