#include "shmsim/tools/calibrate/residuals.hpp"

#include <algorithm>
#include <cmath>

#include "shmsim/base/statistics.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/cases/op_groups.hpp"
#include "shmsim/tools/report/columns.hpp"

namespace shmsim {
namespace {

/// Absolute errors in percent, by a name. The empty name has them all.
using ErrorsByName = std::map<std::string, std::vector<double>>;

std::string pair_name_of(const ResolvedCase& resolved) {
  return resolved.machine->name() + ' ' + resolved.library->name();
}

ErrorsByName errors_by_machine(std::span<const UnseenRow> rows, std::span<const DataPoint> data) {
  ErrorsByName errors;
  for (const auto& [point, left_out, predicted_us] : rows) {
    if (!is_a_series(left_out)) continue;
    const double error_pct = 100 * std::abs(predicted_us / data[point].measured_us - 1);
    errors[""].push_back(error_pct);
    errors[data[point].resolved->machine->name()].push_back(error_pct);
  }
  return errors;
}

/// The weights are between counting every row alike and every machine and library alike.
ErrorSummary pooled_summary(std::span<const Comparison> rows) {
  std::map<std::string, double> counts;
  for (const Comparison& row : rows) ++counts[pair_name_of(row.predicted.resolved)];
  std::vector<PredictedAndMeasured> times;
  for (const Comparison& row : rows) {
    const ResolvedCase& resolved = row.predicted.resolved;
    times.push_back({row.predicted.measurement->latency_us, row.measured_us,
                     active_ranks(resolved.asked.benchmark, resolved.asked.ranks),
                     1 / std::sqrt(counts[pair_name_of(resolved)])});
  }
  return summarise_errors(times);
}

}  // namespace

std::vector<Comparison> comparisons_of(std::span<const Residual> residuals, LeftOut left_out) {
  std::vector<Comparison> comparisons;
  for (const Residual& residual : residuals) {
    if (residual.left_out == left_out) comparisons.push_back(residual.comparison);
  }
  return comparisons;
}

std::vector<Comparison> of_unseen_series(std::span<const Residual> residuals) {
  std::map<std::size_t, std::vector<const Comparison*>> by_point;
  for (const auto& [comparison, left_out, point] : residuals) {
    if (is_a_series(left_out)) by_point[point].push_back(&comparison);
  }
  std::vector<Comparison> comparisons;
  comparisons.reserve(by_point.size());
  for (const auto& [point, ways] : by_point) comparisons.push_back(*ways[point % ways.size()]);
  return comparisons;
}

std::vector<Comparison> of_own_ranges(std::span<const Residual> residuals) {
  std::vector<Residual> within_ops(residuals.begin(), residuals.end());
  std::erase_if(within_ops, [](const Residual& row) { return row.left_out == LeftOut::op; });
  std::vector<Comparison> rows = of_unseen_series(within_ops);

  const auto record_of = [](const Comparison& row) {
    const ResolvedCase& resolved = row.predicted.resolved;
    return std::pair(pair_name_of(resolved), group_of(*resolved.asked.benchmark.op));
  };
  std::map<std::pair<std::string, OpGroup>, int> counts;
  for (const Comparison& row : rows) ++counts[record_of(row)];
  std::erase_if(rows, [&](const Comparison& row) {
    return counts[record_of(row)] < least_rows_of_own_range;
  });
  return rows;
}

Grid grid_of(std::span<const Residual> residuals) {
  const std::vector<std::string> shown{"library",   "op",       "algorithm", "ranks",
                                       "placement", "bytes",    "buffers",   "settings",
                                       "ran",       "protocol", "latency_us"};
  Grid grid{{"left_out", "machine"}};
  grid.header.insert(grid.header.end(), shown.begin(), shown.end());
  grid.header.insert(grid.header.end(), {"measured_us", "error_pct"});
  for (const auto& [comparison, left_out, point] : residuals) {
    if (!comparison.predicted.measurement) continue;
    std::vector<GridValue> row{std::string(name_of(left_out, left_out_names)),
                               comparison.predicted.resolved.machine->name()};
    for (const std::string& name : shown)
      row.push_back(column_named(name).of(comparison.predicted));
    row.emplace_back(comparison.measured_us);
    row.push_back(with_decimals(*comparison.error_pct(), 1));
    grid.rows.push_back(std::move(row));
  }
  return grid;
}

std::string format_unseen_errors(std::span<const Residual> residuals) {
  std::map<LeftOut, ErrorsByName> errors;
  for (const auto& [comparison, left_out, point] : residuals) {
    if (left_out == LeftOut::nothing || left_out == LeftOut::held_back) continue;
    for (const std::string& name : {pair_name_of(comparison.predicted.resolved), std::string()}) {
      errors[left_out][name].push_back(std::abs(*comparison.error_pct()));
    }
  }
  Grid grid{{"left_out", "machine and library", "rows", "median_pct", "p90_pct"}};
  for (const auto& [left_out, by_pair] : errors) {
    for (const auto& [pair, all] : by_pair) {
      grid.rows.push_back({std::string(name_of(left_out, left_out_names)),
                           pair.empty() ? "all" : pair, std::int64_t{std::ssize(all)},
                           with_decimals(median(all), 1), with_decimals(quantile(all, 0.9), 1)});
    }
  }
  if (grid.rows.empty()) return "\nThe rows are too alike for any to be left out of the fit.\n";
  return "\nError on rows that are left out of the fit in turn:\n" +
         format_grid(grid, Format::table);
}

std::string format_trials(std::span<const TriedValue> trials, std::span<const UnseenRow> untried,
                          const CrossValidation& validation, std::span<const DataPoint> data) {
  const ErrorsByName before = errors_by_machine(untried, data);
  if (trials.empty() || before.empty()) return {};
  Grid grid{{"trial", "median_rise", "p90_rise", "worst_machine", "its_median_rise"}};
  for (const TriedValue& trial : trials) {
    const ErrorsByName after = errors_by_machine(validation.unseen_rows(trial), data);
    const auto rise = [&](const std::string& machine, double share) {
      return quantile(after.at(machine), share) - quantile(before.at(machine), share);
    };
    const auto median_rise = [&](const auto& named) { return rise(named.first, 0.5); };
    const auto worst =
        std::ranges::max_element(std::next(after.begin()), after.end(), {}, median_rise);
    grid.rows.push_back({fmt::format("{}={}", trial.key, trial.value),
                         with_decimals(rise("", 0.5), 2), with_decimals(rise("", 0.9), 2),
                         worst->first, with_decimals(median_rise(*worst), 2)});
  }
  return "\nRise of the error on series that are left out, in percentage points:\n" +
         format_grid(grid, Format::table);
}

PooledErrors pooled_errors_of(std::span<const Residual> residuals) {
  PooledErrors pooled = pooled_errors();
  const auto renew = [&](Evidence kind, const std::vector<Comparison>& rows) {
    if (!rows.empty()) pooled[kind] = pooled_summary(rows);
  };
  renew(Evidence::machine_and_library, of_unseen_series(residuals));
  renew(Evidence::separately, comparisons_of(residuals, LeftOut::pair));
  renew(Evidence::unmeasured_library, comparisons_of(residuals, LeftOut::library));
  renew(Evidence::other_operations, comparisons_of(residuals, LeftOut::collectives));
  renew(Evidence::relative, comparisons_of(residuals, LeftOut::machine));
  renew(Evidence::topology, comparisons_of(residuals, LeftOut::all_but_topology));
  for (const Comparison& row : comparisons_of(residuals, LeftOut::nothing)) {
    pooled.measured_libraries.insert(row.predicted.resolved.library->name());
  }
  return pooled;
}

}  // namespace shmsim
