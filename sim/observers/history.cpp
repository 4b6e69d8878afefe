#include "shmsim/sim/observers/history.hpp"

namespace shmsim::sim {

void History::add(Activity activity, Instant until) {
  if (until <= end()) return;
  if (!intervals_.empty() && activity_of(intervals_.back()) == activity) intervals_.pop_back();
  intervals_.push_back(static_cast<Interval>(until.time_since_epoch().count()) * activities +
                       static_cast<Interval>(activity));
}

void History::add_wait(Instant until, const Cause& cause) {
  waits_.push_back({end(), until, cause});
  add(Activity::idle, until);
}

void History::tally(Instant from, Instant until, Breakdown& into) const {
  for_each(from, until,
           [&](Activity activity, Instant begin, Instant end) { into[activity] += end - begin; });
}

}  // namespace shmsim::sim
