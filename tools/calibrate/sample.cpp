#include "shmsim/tools/calibrate/sample.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"
#include "shmsim/tools/calibrate/data_point.hpp"

namespace shmsim {
namespace {

using Series = std::vector<const Observation*>;

constexpr double rows_of_a_full_series = 160;
constexpr double rows_per_independent_measurement = 6;
/// The weights of a library on a machine are scaled up towards this total, so that neither the
/// prior nor the other machines outweigh one that has only a few rows.
constexpr double least_pair_weight = 24;

std::string pair_name(const Case& asked) {
  return asked.machine.text + ' ' + asked.library.text;
}

std::string series_name(const Case& asked) {
  return fmt::format("{} {} {} {}", asked.benchmark.op->name(), lower_case(asked.algorithm.text),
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

struct DrawnRow {
  double position;  ///< Rows are drawn in this order.
  const Observation* row;
  const Series* series;
  double rarity;  ///< A row with twice the rarity is drawn half as often.
};

/// The series of one library on one machine.
struct Pair {
  std::map<std::string, Series> series;

  double weight() const {
    double sum = 0;
    for (const auto& [name, rows] : series) sum += weight_of(rows);
    return sum;
  }
};

/// A pair gets rows in proportion to the square root of its weight, so that one with few rows is
/// still well covered. Drawing by the inverse square root of the cost gives the least variance for
/// the work.
std::vector<DrawnRow> in_order_of_drawing(std::map<std::string, Pair>& pairs, std::uint64_t seed,
                                          Resolver& resolver) {
  std::vector<DrawnRow> order;
  std::mt19937_64 random(seed);
  const auto fraction = [&] { return std::ldexp(static_cast<double>(random()), -64); };
  for (auto& [names, pair] : pairs) {
    const double crowding = std::sqrt(pair.weight());
    for (auto& [name, series] : pair.series) {
      spread_out(series, fraction());
      double place = fraction();
      for (const Observation* row : series) {
        const double rarity = std::sqrt(simulation_cost(row->resolve(resolver)));
        order.push_back({place++ * crowding * rarity / weight_of(series), row, &series, rarity});
      }
    }
  }
  std::ranges::sort(order, {}, &DrawnRow::position);
  return order;
}

}  // namespace

std::vector<WeightedRow> draw_sample(std::span<const Observation> rows, std::size_t count,
                                     std::uint64_t seed, Resolver& resolver) {
  std::map<std::string, Pair> pairs;
  for (const Observation& row : rows) {
    pairs[pair_name(row.asked)].series[series_name(row.asked)].push_back(&row);
  }
  std::vector<DrawnRow> order = in_order_of_drawing(pairs, seed, resolver);
  order.resize(std::min(count, order.size()));

  // A drawn row stands for itself and for its share of the rows of its series that were not drawn.
  std::map<const Series*, double> drawn;
  std::map<const Series*, double> rarities;
  std::map<std::string, double> pair_weights;
  for (const DrawnRow& entry : order) {
    if (drawn[entry.series]++ == 0) {
      pair_weights[pair_name(entry.row->asked)] += weight_of(*entry.series);
    }
    rarities[entry.series] += entry.rarity;
  }
  std::vector<WeightedRow> sample;
  sample.reserve(order.size());
  for (const auto& [position, row, series, rarity] : order) {
    const auto length = static_cast<double>(series->size());
    const double stands_for = 1 + (length - drawn[series]) * rarity / rarities[series];
    const double scale = std::max(1.0, least_pair_weight / pair_weights[pair_name(row->asked)]);
    sample.push_back({*row, std::min(1.0, scale * weight_of(*series) * stands_for / length)});
  }
  return sample;
}

}  // namespace shmsim
