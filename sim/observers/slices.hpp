// A rank's history at a resolution that a viewer can hold.
#pragma once

#include <span>
#include <vector>

#include "shmsim/sim/observers/history.hpp"

namespace shmsim::sim {

struct Slice {
  Activity activity;
  Instant from;
  Instant until;
};

/// Turns consecutive intervals into slices. An interval of at least `grain` stays as it is. Shorter
/// ones are gathered until they fill a grain, and then give one slice for each of their activities.
/// Their order within that grain is lost, but the time of each activity is kept.
class SliceMerger {
 public:
  explicit SliceMerger(Duration grain) : grain_(grain) {}

  void operator()(Activity activity, Instant from, Instant until);
  std::vector<Slice> finish();

 private:
  void flush();

  Duration grain_;
  Instant gathered_from_;
  Breakdown gathered_;
  std::vector<Slice> slices_;
};

std::vector<Slice> slices_of(const History& history, Instant from, Instant until, Duration grain);

/// A grain at which the histories give at most `max_slices` slices, if there is such a grain. It is
/// 0 if they need no merging.
Duration grain_for(std::span<const History> histories, std::size_t max_slices);

}  // namespace shmsim::sim
