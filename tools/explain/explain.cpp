#include "shmsim/tools/explain/explain.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/tools/explain/comparison.hpp"
#include "shmsim/tools/explain/fields.hpp"
#include "shmsim/tools/report/columns.hpp"
#include "shmsim/tools/report/description.hpp"
#include "shmsim/tools/report/table.hpp"

namespace shmsim {
namespace {

/// This makes a trace of some tens of megabytes, which a browser opens easily.
constexpr std::size_t slices_in_a_trace = 250'000;

std::vector<Result> results_of(const std::vector<Explanation>& explanations) {
  std::vector<Result> results(explanations.size());
  std::ranges::transform(explanations, results.begin(), &Explanation::result);
  return results;
}

std::string body_of(const std::vector<Explanation>& explanations,
                    const std::vector<std::string>& labels) {
  if (explanations.size() > 2) return compare_many(explanations, labels);
  const Explanation& a = explanations.front();
  if (explanations.size() == 1) return describe(a);
  const Explanation& b = explanations.back();
  return fmt::format("== A: {}\n{}\n== B: {}\n{}\n== B against A\n{}", labels[0], describe(a),
                     labels[1], describe(b), compare_two(a, b));
}

std::vector<Explanation> measured(std::vector<Explanation> explanations) {
  std::erase_if(explanations, [](const Explanation& one) { return !one.result.measurement; });
  return explanations;
}

std::string format_text(const std::vector<Explanation>& explanations) {
  if (explanations.empty()) return {};
  const auto [heading, labels, footer] = captions_of(results_of(explanations));
  return heading + '\n' + body_of(explanations, labels) + (footer.empty() ? "" : '\n' + footer);
}

std::string format_as(Format format, const std::vector<Explanation>& explanations) {
  if (format == Format::table) return format_text(measured(explanations));
  if (format == Format::json) return format_json(explanations);
  return format_grid(grid_of(std::span(explanations)), format);
}

/// Compares each case with the first, as the text does. Empty for a single case.
Answer comparison_of(const std::vector<Explanation>& explanations) {
  if (explanations.size() < 2) return {};
  const std::vector<std::string> labels = captions_of(results_of(explanations)).labels;
  return {.details = compare_with_first(explanations, labels)};
}

Page explained_page(std::vector<Explanation> explanations) {
  Page page = page_of(results_of(explanations), grid_of(std::span(explanations)), {0});
  for (std::size_t row = 0; row < explanations.size(); ++row) {
    if (explanations[row].result.measurement) add_explanation(page.views[row], explanations[row]);
  }
  page.opening_row = 0;
  page.answer = comparison_of(measured(std::move(explanations)));
  return page;
}

}  // namespace

Report explain_scenario(const Scenario& scenario, const Registry& registry,
                        const std::filesystem::path& trace_file, const OnProgress& on_progress) {
  Resolver resolver(registry, Backend::simulated);
  std::vector<Explanation> explanations;
  const std::vector<ResolvedCase> cases = resolver.resolve(scenario);
  if (cases.size() > max_explained_cases) {
    throw InputError("the lists make {} cases, and explain takes at most {}; simulate takes more",
                     cases.size(), max_explained_cases);
  }
  explanations.reserve(cases.size());
  for (const ResolvedCase& resolved : cases) explanations.push_back({{resolved}});

  std::vector<std::string> notes = resolver.notes();
  sim::TraceFile trace(slices_in_a_trace / std::max<std::size_t>(cases.size(), 1));
  const std::vector<std::string> labels = captions_of(results_of(explanations)).labels;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    if (on_progress) on_progress(index, cases.size());
    Explanation& explanation = explanations[index];
    const std::string title = cases.size() > 1 ? labels[index] : identify(explanation.result);
    const auto add_to_trace = [&](const auto&... call) {
      const Duration grain = trace.add(title, call...);
      if (grain == Duration{}) return;
      notes.push_back(fmt::format("the trace of {} merges activities shorter than {:.0f} ns", title,
                                  in_nanoseconds(grain)));
    };
    try {
      explanation = explain(cases[index], trace_file.empty() ? OnRecorded() : add_to_trace);
    } catch (const std::exception& error) {
      explanation.result.failure = error.what();
    }
  }

  const Format format = scenario.controls().format;
  const std::vector<Result> results = results_of(explanations);
  Report report = report_of(results, format);
  report.output = format_as(format, explanations);
  if (report.page) report.page = [explanations] { return explained_page(explanations); };
  report.notes.insert(report.notes.begin(), notes.begin(), notes.end());
  if (!trace_file.empty() && std::ranges::any_of(results, [](const Result& result) {
        return result.measurement.has_value();
      })) {
    write_file(trace_file, trace.text());
  }
  return report;
}

}  // namespace shmsim
