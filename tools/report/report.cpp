#include "shmsim/tools/report/report.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "shmsim/tools/report/columns.hpp"
#include "shmsim/tools/report/table.hpp"

namespace shmsim {
namespace {

constexpr std::size_t failures_shown = 10;

std::vector<std::string> distinct_notes(const std::vector<Result>& results) {
  std::set<std::string> notes;
  for (const Result& result : results) {
    notes.insert(calibration_note(result.resolved));
    if (result.measurement) {
      for (std::string& note : notes_of(result)) notes.insert(std::move(note));
    }
  }
  notes.erase("");
  std::vector<std::string> all(notes.begin(), notes.end());
  std::ranges::move(range_notes(ranged_times(results)), std::back_inserter(all));
  return all;
}

}  // namespace

void amend_page(Report& report, std::function<void(Page&)> amend) {
  if (!report.page) return;
  report.page = [make = std::move(report.page), amend = std::move(amend)] {
    Page page = make();
    amend(page);
    return page;
  };
}

std::vector<std::string> failures_of(const std::vector<Result>& results) {
  std::vector<std::string> failures;
  std::size_t failed = 0;
  for (const Result& result : results) {
    if (result.measurement || ++failed > failures_shown) continue;
    failures.push_back(fmt::format("{}: {}", identify(result), result.failure));
  }
  if (failed > 0) failures.push_back(fmt::format("{} of {} cases failed", failed, results.size()));
  return failures;
}

Report report_of(const std::vector<Result>& results, Format format) {
  Report report = report_of(results, Grid{}, format);
  if (format == Format::table && !results.empty()) report.output = format_table(results);
  return report;
}

Report report_of(const std::vector<Result>& results, const Grid& added, Format format) {
  Report report{.failures = failures_of(results)};
  if (!results.empty()) {
    report.page = [results, added] { return page_of(results, grid_of(results, added)); };
  }
  if (format == Format::table) return report;
  report.output = format_grid(grid_of(results, added), format);
  report.notes = distinct_notes(results);
  return report;
}

}  // namespace shmsim
