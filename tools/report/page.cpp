#include "shmsim/tools/report/page.hpp"

#include <algorithm>

#include "shmsim/base/errors.hpp"
#include "shmsim/tools/report/explanation.hpp"
#include "shmsim/tools/report/table.hpp"

namespace shmsim {
namespace {

constexpr std::size_t most_job_views = 4;
/// The chart library draws this many slices without slowing down.
constexpr std::size_t slices_in_a_timeline = 4000;
/// Larger jobs get no detailed view, since each rank's row would be thinner than its label.
constexpr int most_ranks_in_a_view = 512;

/// Selects the fastest case at the smallest size and at the largest, for the first operation at its
/// largest rank count.
std::vector<std::size_t> outstanding(const std::vector<Result>& results,
                                     const std::vector<std::size_t>& measured) {
  const Op* op = results[measured.front()].resolved.asked.benchmark.op;
  const auto fastest = [&](std::int64_t direction) {
    return std::ranges::min(measured, {}, [&](std::size_t index) {
      const Case& asked = results[index].resolved.asked;
      return std::tuple(asked.benchmark.op != op, -asked.ranks,
                        direction * static_cast<std::int64_t>(asked.benchmark.bytes),
                        results[index].measurement->latency_us);
    });
  };
  if (fastest(1) == fastest(-1)) return {fastest(1)};
  return {fastest(-1), fastest(1)};
}

}  // namespace

JobView job_view_of(const ResolvedCase& resolved, std::string title) {
  JobView job_view{std::move(title), resolved.machine, *resolved.placement};
  if (resolved.backend == Backend::native) return job_view;
  sim::Trace trace(slices_in_a_timeline);
  try {
    const Explanation explanation = explain(resolved, &trace);
    for (const Resource& resource : explanation.resources) {
      job_view.loads[resource.name] = explanation.utilisation(resource);
    }
    job_view.trace = trace.text();
  } catch (const RunError& too_long) {
    job_view.title += fmt::format(" (no timeline: {})", too_long.what());
  }
  return job_view;
}

Page page_of(const std::vector<Result>& results, Grid rows) {
  const auto [heading, labels, footer] = captions_of(results);
  Page page{heading + footer, std::move(rows)};
  std::vector<std::size_t> shown;
  for (std::size_t index = 0; index < results.size(); ++index) {
    const Result& result = results[index];
    if (result.measurement && result.resolved.asked.ranks <= most_ranks_in_a_view)
      shown.push_back(index);
  }
  if (shown.size() > most_job_views) shown = outstanding(results, shown);
  for (const std::size_t index : shown) {
    page.job_views.push_back(job_view_of(results[index].resolved, labels[index]));
  }
  return page;
}

}  // namespace shmsim
