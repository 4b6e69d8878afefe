#include "shmsim/tools/report/page.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/tools/report/table.hpp"

namespace shmsim {
namespace {

using Indices = std::vector<std::size_t>;

/// Each timeline costs two more simulations of its case.
constexpr std::size_t most_timelines = 24;
/// All timelines together. A slice takes about 8 bytes of the page.
constexpr std::size_t slices_in_a_page = 400'000;
/// With more ranks, each would have less than a row of pixels.
constexpr int most_ranks_in_a_timeline = 512;

JobView view_of(const Result& result) {
  const ResolvedCase& resolved = result.resolved;
  JobView view{resolved.machine, resolved.placement};
  if (result.measurement) {
    view.substituted = substituted(result);
    view.ran = result.measurement->ran;
    if (resolved.asked.benchmark.op->collective()) {
      // A native run that was refused CMA may have taken another algorithm than is selected here.
      const Choice selected = selection_of(resolved).ran();
      if (selected.algorithm->name == view.ran) view.ran = selected.text();
    }
  }
  if (!result.measurement) {
    view.why_no_timeline = "The case failed.";
  } else if (resolved.backend == Backend::native) {
    view.why_no_timeline = "Only a simulation has a timeline.";
  } else if (resolved.asked.ranks > most_ranks_in_a_timeline) {
    view.why_no_timeline = fmt::format(
        "A page has timelines of up to {} ranks. `shmsim explain --trace` writes larger ones.",
        most_ranks_in_a_timeline);
  }
  return view;
}

/// Adds candidates to `chosen` while there is room. If not all fit, it spreads its choice evenly
/// over them, from the last to the first.
void choose_among(Indices candidates, const std::vector<JobView>& views, Indices& chosen) {
  std::erase_if(candidates, [&](std::size_t index) {
    return !views[index].why_no_timeline.empty() || std::ranges::count(chosen, index) > 0;
  });
  const std::size_t count = std::min(candidates.size(), most_timelines - chosen.size());
  for (std::size_t pick = 0; pick < count; ++pick) {
    const std::size_t last = candidates.size() - 1;
    chosen.push_back(candidates[last - pick * last / std::max<std::size_t>(count - 1, 1)]);
  }
}

/// Returns the room that the timeline takes, in slices.
std::size_t add_timeline(JobView& view, const ResolvedCase& resolved, std::size_t max_slices) {
  try {
    const auto keep = [&](const sim::CallLog& call_log, const sim::CriticalPath& path,
                          const std::vector<sim::Track>& tracks) {
      view.timeline.emplace(call_log, path, tracks, max_slices);
    };
    add_explanation(view, explain(resolved, keep));
  } catch (const RunError& too_long) {
    view.why_no_timeline = too_long.what();
  }
  return view.timeline ? view.timeline->slice_count() : 0;
}

}  // namespace

Page page_of(const std::vector<Result>& results, Grid rows, const Indices& preferred) {
  const Captions captions = captions_of(results);
  Page page{
      .heading = captions.heading, .expected_error = captions.footer, .rows = std::move(rows)};
  Indices all;
  for (const Result& result : results) {
    all.push_back(all.size());
    page.views.push_back(view_of(result));
  }

  Indices chosen;
  for (const Indices& candidates : {preferred, fastest_cases(results), all}) {
    choose_among(candidates, page.views, chosen);
  }
  // A timeline that needs less than its share of the room leaves the rest to those after it.
  std::size_t room = slices_in_a_page;
  std::size_t left = chosen.size();
  for (const std::size_t index : chosen) {
    const std::size_t share = std::max(room / left--, slices_in_a_page / most_timelines / 2);
    room -= std::min(room, add_timeline(page.views[index], results[index].resolved, share));
  }
  return page;
}

void add_explanation(JobView& view, Explanation explanation) {
  for (const Resource& resource : explanation.resources) {
    view.loads[resource.name] = explanation.utilisation(resource);
  }
  view.explanation = std::move(explanation);
}

}  // namespace shmsim
