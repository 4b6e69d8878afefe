#include "shmsim/tools/measurements/score_report.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/ranges.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/tools/report/columns.hpp"
#include "shmsim/tools/report/table.hpp"

namespace shmsim {
namespace {

using Align = TextColumns::Align;
using Cells = std::vector<std::string>;

constexpr std::string_view scores_title = "Error, as |predicted / measured - 1|";

GridValue hundredths(std::optional<double> value) {
  return value ? with_decimals(*value, 2) : GridValue{};
}

std::string tenths(std::optional<double> value) {
  return value ? fmt::format("{:.1f}", *value) : "";
}

std::string or_all(const std::string& name) {
  return name.empty() ? "all" : name;
}

/// Adds a column, unless all its cells are empty.
template <class Row, class Text>
void add_column(TextColumns& layout, Align align, std::string_view name, std::span<const Row> rows,
                Text text) {
  Cells cells{std::string(name)};
  for (const Row& row : rows) cells.push_back(text(row));
  if (std::ranges::count(cells, "") < std::ssize(rows)) layout.add_column(align, std::move(cells));
}

std::string format_comparisons(std::span<const Comparison> rows) {
  TextColumns layout;
  Cells shared;
  for (const Column& column : columns()) {
    if (!column.identifies()) continue;
    const auto text = [&](const Comparison& row) { return text_in(column, row.predicted); };
    const Result& first = rows.front().predicted;
    if (std::ranges::count(rows, text(rows.front()), text) < std::ssize(rows)) {
      const bool is_text = std::holds_alternative<std::string>(column.of(first));
      add_column(layout, is_text ? Align::left : Align::right, column.name, rows, text);
    } else if (!is_empty_or_default(column, first)) {
      shared.push_back(fmt::format("{} {}", column.name, text(rows.front())));
    }
  }
  add_column(layout, Align::right, "latency_us", rows, [](const Comparison& row) {
    const std::optional<Measurement>& predicted = row.predicted.measurement;
    return predicted ? short_number(predicted->latency_us) : "failed";
  });
  add_column(layout, Align::right, "measured_us", rows,
             [](const Comparison& row) { return short_number(row.measured_us); });
  add_column(layout, Align::right, "error_pct", rows,
             [](const Comparison& row) { return tenths(row.error_pct()); });
  add_column(layout, Align::right, "spread_pct", rows,
             [](const Comparison& row) { return tenths(row.spread_pct); });
  for (const Column& column : range_columns()) {
    add_column(layout, Align::right, column.name, rows,
               [&](const Comparison& row) { return text_in(column, row.predicted); });
  }
  return fmt::format("{}\n\n{}", fmt::join(shared, ", "), layout.text());
}

Grid errors_of(std::span<const Comparison> rows) {
  Grid grid{{"measured_us", "error_pct", "spread_pct"}};
  for (const Comparison& row : rows) {
    grid.rows.push_back({row.measured_us, hundredths(row.error_pct()), hundredths(row.spread_pct)});
  }
  return grid;
}

/// A column that is empty for all scores is left out.
Grid grid_of_scores(std::span<const Score> scores, bool with_ranges) {
  Grid grid{.rows = std::vector<std::vector<GridValue>>(scores.size())};
  const auto add = [&](std::string_view name, auto cell) {
    if (std::ranges::all_of(scores,
                            [&](const Score& score) { return text_of(cell(score)).empty(); }))
      return;
    grid.header.emplace_back(name);
    for (std::size_t row = 0; row < scores.size(); ++row)
      grid.rows[row].emplace_back(cell(scores[row]));
  };
  using Row = const Score&;
  add("machine", [](Row row) { return or_all(row.machine); });
  add("library", [](Row row) { return or_all(row.library); });
  add("op", [](Row row) { return or_all(row.op); });
  add("rows", [](Row row) { return Figure{std::to_string(row.error.rows)}; });
  add("median_pct", [](Row row) { return Figure{tenths(row.error.median_pct)}; });
  add("p90_pct", [](Row row) { return Figure{tenths(row.error.p90_pct)}; });
  add("spread_pct", [](Row row) { return Figure{tenths(row.median_spread_pct)}; });
  add("good_choices", [](Row row) -> Figure {
    if (row.compared_cases == 0) return {};
    return {fmt::format("{:.1f}% of {}", 100.0 * row.good_choices / row.compared_cases,
                        row.compared_cases)};
  });
  if (!with_ranges) return grid;
  add("in_range_pct", [](Row row) { return Figure{tenths(row.in_range_pct)}; });
  add("range_width", [](Row row) { return Figure{fmt::format("{:.2f}", row.median_width)}; });
  return grid;
}

/// The rows with the largest errors, worst first. The page names them, and has their timelines.
std::vector<std::size_t> worst_rows(std::span<const Comparison> rows) {
  constexpr std::size_t most_named = 5;
  std::vector<std::size_t> indices(rows.size());
  std::iota(indices.begin(), indices.end(), 0);
  std::ranges::sort(indices, {}, [&](std::size_t index) {
    return std::pair(-std::abs(rows[index].error_pct().value_or(0)), index);
  });
  indices.resize(std::min(indices.size(), most_named));
  return indices;
}

/// The last score covers all rows.
Answer answer_of(std::span<const Score> scores, std::string remark) {
  if (scores.empty()) return {"No case could be simulated"};
  const ErrorSummary& all = scores.back().error;
  return {fmt::format("The median error is {:.1f}% and the 90th percentile {:.1f}%, over {}",
                      all.median_pct, all.p90_pct, counted(all.rows, "row")),
          std::move(remark),
          {{std::string(scores_title), grid_of_scores(scores, /*with_ranges=*/true)}}};
}

void enforce(const ErrorLimits& limits, const Score& score, Cells& failures) {
  const auto check = [&](std::string_view what, double error, std::optional<double> limit) {
    if (!limit || error <= *limit) return;
    failures.push_back(fmt::format("{} {} {}: the {} error of {:.1f}% is more than {}%",
                                   or_all(score.machine), or_all(score.library), or_all(score.op),
                                   what, error, *limit));
  };
  check("median", score.error.median_pct, limits.median_pct);
  check("90th percentile", score.error.p90_pct, limits.p90_pct);
}

}  // namespace

ErrorLimits parse_error_limits(std::string_view text) {
  const auto percent = [](std::string_view number) {
    if (number.ends_with('%')) number.remove_suffix(1);
    const double value = parse_number(number);
    if (value < 0) throw InputError("{} is negative", number);
    return value;
  };
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) return {percent(text)};
  return {percent(text.substr(0, slash)), percent(text.substr(slash + 1))};
}

std::string format_scores(std::span<const Score> scores, bool with_ranges) {
  return scores.empty() ? "" : format_grid(grid_of_scores(scores, with_ranges), Format::table);
}

Report report_of(std::span<const Comparison> comparisons, Format format,
                 const ErrorLimits& limits) {
  std::vector<Result> results;
  for (const Comparison& comparison : comparisons) results.push_back(comparison.predicted);
  const std::vector<Score> scores = scores_of(comparisons);
  std::string remark =
      "The range should hold 80% of the measurements. Its width is the median of high_us / "
      "low_us.\n";
  if (!scores.empty() && scores.back().compared_cases > 0) {
    remark += fmt::format(
        "A choice is good if the algorithm predicted fastest is within {}% of the measured best.\n",
        good_choice_pct);
  }
  const std::string summary =
      fmt::format("{}:\n{}{}", scores_title, format_scores(scores, /*with_ranges=*/true), remark);

  Report report = report_of(results, errors_of(comparisons), format);
  report.page = [results, errors = errors_of(comparisons), worst = worst_rows(comparisons),
                 answer = answer_of(scores, remark)] {
    Page page = page_of(results, grid_of(results, errors), worst);
    page.answer = answer;
    page.expected_error.clear();  // The page has the errors themselves.
    page.opening_row = worst.front();
    page.worst_rows = worst;
    return page;
  };
  report.notes.clear();
  if (format == Format::table) {
    report.output = fmt::format("{}\n{}", format_comparisons(comparisons), summary);
  } else {
    report.summary = summary;
  }
  for (const Result& result : results) {
    const std::string note = calibration_note(result.resolved);
    if (std::ranges::count(report.notes, note) == 0) report.notes.push_back(note);
  }
  for (const Score& score : scores) enforce(limits, score, report.failures);
  return report;
}

}  // namespace shmsim
