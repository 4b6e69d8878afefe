#include "shmsim/tools/calibrate/sample.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

using Series = std::vector<const Observation*>;

constexpr double rows_of_a_full_series = 160;
constexpr double rows_per_independent_measurement = 6;
/// Weights are scaled up towards this total, so that the prior does not outweigh the data of a user
/// who has only a few rows.
constexpr double least_total_weight = 24;

std::string series_name(const Case& asked) {
  return fmt::format("{} {} {} {} {} {}", asked.machine.text, asked.library.text,
                     position_of(asked.benchmark.op), lower_case(asked.algorithm.text),
                     asked.placement.text, asked.settings_text());
}

double weight_of(const Series& series) {
  return std::min(static_cast<double>(series.size()), rows_of_a_full_series) /
         rows_per_independent_measurement;
}

/// Maps each distinct value to its index in sorted order.
template <class Get>
std::map<std::size_t, double> ordinals(const Series& series, Get get) {
  std::map<std::size_t, double> places;
  for (const Observation* row : series) places.try_emplace(get(row));
  double next = 0;
  for (auto& [value, place] : places) place = next++;
  return places;
}

/// Sorts the rows by Roberts's R2 low-discrepancy sequence, so that any prefix covers the grid of
/// ranks and sizes evenly.
void spread_out(Series& series, double offset) {
  constexpr double plastic_number = 1.324717957244746;
  const auto ranks = [](const Observation* row) -> std::size_t { return row->asked.ranks; };
  const auto bytes = [](const Observation* row) { return row->asked.benchmark.bytes; };
  const auto columns = ordinals(series, ranks);
  const auto lines = ordinals(series, bytes);
  std::ranges::sort(series, {}, [&](const Observation* row) {
    const double turns = columns.at(ranks(row)) + lines.at(bytes(row)) / plastic_number;
    return std::pair(std::fmod(offset + turns / plastic_number, 1), row);
  });
}

}  // namespace

std::vector<WeightedRow> draw_sample(std::span<const Observation> rows, std::size_t count,
                                     std::uint64_t seed) {
  std::map<std::string, Series> all_series;
  for (const Observation& row : rows) all_series[series_name(row.asked)].push_back(&row);

  struct OrderedRow {
    double position;
    const Observation* row;
    const Series* series;
  };
  std::vector<OrderedRow> order;
  std::mt19937_64 random(seed);
  const auto fraction = [&] { return std::ldexp(static_cast<double>(random()), -64); };
  for (auto& [name, series] : all_series) {
    spread_out(series, fraction());
    double place = fraction();
    for (const Observation* row : series) {
      order.push_back({place++ / weight_of(series), row, &series});
    }
  }
  std::ranges::sort(order, {}, &OrderedRow::position);
  order.resize(std::min(count, order.size()));

  std::map<const Series*, double> drawn;
  for (const OrderedRow& entry : order) ++drawn[entry.series];
  double total = 0;
  for (const auto& [series, rows_drawn] : drawn) total += weight_of(*series);
  const double scale = std::max(1.0, least_total_weight / total);
  std::vector<WeightedRow> sample;
  sample.reserve(order.size());
  for (const auto& [position, row, series] : order) {
    sample.push_back({*row, std::min(1.0, scale * weight_of(*series) / drawn[series])});
  }
  return sample;
}

}  // namespace shmsim
