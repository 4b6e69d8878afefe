#include "shmsim/scenarios/convergence.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace shmsim {

bool settled(std::span<const Duration> times) {
  const auto count = static_cast<double>(times.size());
  double mean = 0;
  for (const Duration time : times) mean += in_nanoseconds(time) / count;
  double variance = 0;
  for (const Duration time : times) variance += std::pow(in_nanoseconds(time) - mean, 2) / count;
  return std::sqrt(variance / count) <= 0.004 * mean;
}

Convergence::Convergence(int ranks, int least_calls)
    : least_calls_(least_calls),
      totals_(ranks),
      times_(reference_calls),
      reports_(reference_calls) {}

bool Convergence::go_on(int rank, int done, Duration total) {
  if (done > 0) {
    times_[done - 1] += total - std::exchange(totals_[rank], total);
    const bool complete = ++reports_[done - 1] == std::ssize(totals_);
    if (complete && done >= least_calls_ && settled(std::span(times_).first(done))) {
      limit_ = started_;
    }
  }
  if (done >= limit_) return false;
  started_ = std::max(started_, done + 1);
  return true;
}

}  // namespace shmsim
