// What one rank did after it entered a call.
#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <numeric>

#include "shmsim/sim/kernel/observer.hpp"

namespace shmsim::sim {

/// Time, by activity.
struct Breakdown {
  Duration& operator[](Activity activity) { return parts[static_cast<std::size_t>(activity)]; }
  Duration operator[](Activity activity) const { return parts[static_cast<std::size_t>(activity)]; }
  Duration total() const { return std::accumulate(parts.begin(), parts.end(), Duration{}); }

  std::array<Duration, activity_names.size()> parts{};
};

/// An interval in which a rank was blocked until another rank's store arrived.
struct Wait {
  Instant from;
  Instant until;
  Cause cause;
};

/// The history continues after the rank's exit, since its next work may delay a rank that is still
/// in the call.
class History {
 public:
  void enter(Instant now) { entry_ = exit_ = now; }
  void leave(Instant now) { exit_ = now; }
  /// Extends the history to `until`.
  void add(Activity activity, Instant until);
  void add_wait(Instant until, const Cause& cause);

  Instant entry() const { return entry_; }
  Instant exit() const { return exit_; }
  Instant end() const { return intervals_.empty() ? entry_ : end_of(intervals_.back()); }
  const std::deque<Wait>& waits() const { return waits_; }
  std::size_t intervals() const { return intervals_.size(); }

  /// Calls `visit(activity, from, until)` for each interval, clipped to [from, until).
  template <class Visit>
  void for_each(Instant from, Instant until, Visit visit) const {
    from = std::max(from, entry_);
    auto interval = std::ranges::upper_bound(intervals_, from, {}, end_of);
    for (; interval != intervals_.end() && from < until; ++interval) {
      const Instant end = std::min(end_of(*interval), until);
      visit(activity_of(*interval), from, end);
      from = end;
    }
  }

  void tally(Instant from, Instant until, Breakdown& into) const;

 private:
  /// An interval's end in picoseconds and its activity, packed into one word because a large call
  /// has tens of millions of intervals.
  using Interval = std::uint64_t;
  static constexpr std::uint64_t activities = activity_names.size();

  static Instant end_of(Interval interval) { return Instant(Duration(interval / activities)); }
  static Activity activity_of(Interval interval) {
    return static_cast<Activity>(interval % activities);
  }

  Instant entry_;
  Instant exit_;
  std::deque<Interval> intervals_;  // Adjacent intervals have different activities.
  std::deque<Wait> waits_;
};

}  // namespace shmsim::sim
