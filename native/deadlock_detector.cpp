#include "shmsim/native/deadlock_detector.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "shmsim/base/errors.hpp"

namespace shmsim::native {
namespace {

/// A wait shorter than this does not touch the detector's shared memory, and so disturbs no timing.
constexpr std::chrono::milliseconds long_wait{500};

}  // namespace

DeadlockDetector::DeadlockDetector(int ranks)
    : memory_(ranks * sizeof(Wait)), waits_(reinterpret_cast<Wait*>(memory_.data()), ranks) {
  std::ranges::uninitialized_value_construct(waits_);
}

void DeadlockDetector::still_waits(int rank, bool is_new_wait) {
  // The rank has polled since its previous call, but may have been descheduled right afterwards.
  // The wait is therefore known to be unsatisfied only up to that previous call.
  const Clock::time_point polled_after = std::exchange(last_call_, Clock::now());
  if (is_new_wait) since_ = last_call_;
  if (polled_after - since_ < long_wait) return;
  waits_[rank].since = since_;
  waits_[rank].unsatisfied_until = polled_after;

  Clock::time_point from = since_;
  Clock::time_point until = polled_after;
  for (const Wait& wait : waits_) {
    until = std::min(until, wait.unsatisfied_until.load());
    from = std::max(from, wait.since.load());
    if (until - from < long_wait) return;
  }
  throw RunError("deadlock: every rank waits or has ended; `shmsim simulate` says for what");
}

void DeadlockDetector::has_ended(int rank) {
  waits_[rank].since = Clock::now();
  waits_[rank].unsatisfied_until = Clock::time_point::max();
}

}  // namespace shmsim::native
