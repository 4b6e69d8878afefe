// A resource that concurrent work must share, such as a link, a memory controller or a lock.
//
// Each demand has a known duration when it runs alone, and keeps the resource busy for a share of
// that time. While the shares add up to more than one, every demand is slowed by a factor of their
// sum (processor sharing). Not modelled: the growth of latency below saturation.
#pragma once

#include <span>
#include <vector>

#include "shmsim/base/units.hpp"

namespace shmsim {

class SharedResource {
 public:
  /// The value of the resource's progress counter at which a demand is done.
  using FinishTag = double;

  struct Demand {
    FinishTag finish_tag;
    double share;
    int thread;
  };

  /// A demand, as its owner remembers it.
  struct Use {
    SharedResource* resource;
    FinishTag finish_tag;
    Instant since;
  };

  /// Adds a demand. Calls must come in the order of their `now`.
  FinishTag join(Instant now, Duration alone, double share, int thread);

  /// When a demand ends if no other joins. Later arrivals can only delay it.
  Instant earliest_end(Instant now, FinishTag finish_tag);

  /// If this is false, no demand that joined at `since` or later has been delayed yet.
  bool was_overloaded(Instant since) const { return overloaded_ || overloaded_until_ > since; }

  std::span<const Demand> demands(Instant now) {
    advance(now);
    return demands_;
  }

  /// Scales all shares, for a resource that gets slower when it passes from one user to another.
  void set_handover_factor(double factor) { handover_factor_ = factor; }

 private:
  double slowdown(double load, std::size_t demands) const;
  void advance(Instant now);

  std::vector<Demand> demands_;  // The demand that ends next is last.
  double progress_ =
      0;  // Virtual time in picoseconds. It runs slower while the demands are slowed.
  double load_ = 0;
  double handover_factor_ = 1;
  Instant updated_;
  bool overloaded_ = false;  // As of `updated_`.
  Instant overloaded_until_;
};

}  // namespace shmsim
