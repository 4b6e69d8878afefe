// Something that overlapping work must share: a link, a memory controller, a lock.
//
// Each job would last a known time alone, and keep the resource busy for a share of it. While the
// shares add up to more than one, every job is stretched by their sum (processor sharing).
// Not modelled: the growth of latency before that point.
#pragma once

#include <span>
#include <vector>

#include "shmsim/base/units.hpp"

namespace shmsim {

class SharedResource {
 public:
  /// The reading of the resource's progress at which a job is done.
  using Ticket = double;

  struct Job {
    Ticket ticket;
    double share;
    int thread;
  };

  /// Calls come in the order of their `now`.
  Ticket join(Instant now, Duration alone, double share, int thread);

  /// When a job ends if no other joins. Later arrivals can only delay it.
  Instant earliest_end(Instant now, Ticket ticket);

  /// If not, no job that joined at `since` or later has been delayed yet.
  bool was_overloaded(Instant since) const { return overloaded_ || overloaded_until_ > since; }

  std::span<const Job> jobs(Instant now) {
    advance(now);
    return jobs_;
  }

  /// Scales all shares, for a resource that gets slower when it changes hands.
  void set_handover_factor(double factor) { handover_factor_ = factor; }

 private:
  double stretch(double load, std::size_t jobs) const;
  void advance(Instant now);

  std::vector<Job> jobs_;  // The next to end is last.
  double progress_ = 0;    // Picoseconds of unhindered time that a job here would have had.
  double load_ = 0;
  double handover_factor_ = 1;
  Instant updated_;
  bool overloaded_ = false;  // When it was last updated.
  Instant overloaded_until_;
};

}  // namespace shmsim
