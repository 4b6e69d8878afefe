#include "shmsim/tools/report/call_timeline.hpp"

#include <algorithm>

namespace shmsim {
namespace {

/// A leg takes about as much room on a page as this many slices.
constexpr std::size_t slices_per_leg = 4;

/// Joins each run of consecutive legs into one, on the rank of the longest of them.
std::vector<sim::Leg> merged_legs(std::span<const sim::Leg> legs, std::size_t max_legs) {
  const std::size_t run_length = (legs.size() + max_legs - 1) / max_legs;
  std::vector<sim::Leg> merged;
  while (!legs.empty()) {
    const std::span run = legs.first(std::min(run_length, legs.size()));
    const sim::Leg longest =
        std::ranges::max(run, {}, [](const sim::Leg& leg) { return leg.until - leg.from; });
    merged.push_back({longest.rank, run.front().from, run.back().until, run.back().served});
    legs = legs.subspan(run.size());
  }
  return merged;
}

}  // namespace

CallTimeline::CallTimeline(const sim::CallLog& call_log, const sim::CriticalPath& critical_path,
                           std::vector<sim::Track> rank_tracks, std::size_t max_slices)
    : origin(call_log.first_entry()),
      grain(sim::grain_for(call_log.histories, max_slices)),
      tracks(std::move(rank_tracks)),
      // The path may take half as much room as the activities.
      path(merged_legs(critical_path.legs, max_slices / 2 / slices_per_leg + 1)),
      legs_before_merging(critical_path.legs.size()) {
  for (const sim::History& history : call_log.histories) {
    slices.push_back(sim::slices_of(history, history.entry(), history.exit(), grain));
  }
}

std::size_t CallTimeline::slice_count() const {
  std::size_t count = slices_per_leg * path.size();
  for (const std::vector<sim::Slice>& of_rank : slices) count += of_rank.size();
  return count;
}

}  // namespace shmsim
