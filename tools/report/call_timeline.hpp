// What each rank does during one call, in as much detail as a page has room for.
#pragma once

#include <vector>

#include "shmsim/sim/observers/slices.hpp"
#include "shmsim/sim/observers/trace_file.hpp"

namespace shmsim {

struct CallTimeline {
  /// Short activities and short legs of the path are merged if there are too many.
  CallTimeline(const sim::CallLog& call_log, const sim::CriticalPath& critical_path,
               std::vector<sim::Track> rank_tracks, std::size_t max_slices);

  std::size_t slice_count() const;

  Instant origin;  ///< The first rank's entry.
  Duration grain;  ///< Activities shorter than this were merged. 0 if none were.
  std::vector<sim::Track> tracks;
  std::vector<std::vector<sim::Slice>> slices;  ///< For each rank, from its entry to its exit.
  std::vector<sim::Leg> path;                   ///< It always reaches from end to end.
  std::size_t legs_before_merging;
};

}  // namespace shmsim
