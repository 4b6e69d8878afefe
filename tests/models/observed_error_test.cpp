#include <random>

#include "shmsim/models/machine/pooled_errors.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

using namespace shmsim;

namespace {

/// Rows whose measured / predicted is 1, 2 and so on.
std::vector<PredictedAndMeasured> counting_rows(int count) {
  std::vector<PredictedAndMeasured> rows;
  for (int row = count; row > 0; --row) rows.push_back({2, 2.0 * row, row});
  return rows;
}

}  // namespace

TEST_CASE("a range leaves out a tenth of one more than its rows at each end, less one") {
  const auto [count, low, high] = GENERATE(table<int, double, double>(
      {{1, 1, 1}, {18, 1, 18}, {19, 2, 18}, {99, 10, 90}, {100, 10, 91}}));
  const ErrorSummary error = summarise_errors(counting_rows(count));
  CHECK(error.range->low == low);
  CHECK(error.range->high == high);
  CHECK(error.rows == count);
  CHECK(error.most_ranks == count);
}

TEST_CASE("the range of few rows holds a further row at least four times in five") {
  const int count = GENERATE(9, 14, 19, 40);
  std::mt19937 random(count);
  std::lognormal_distribution<double> ratio(0.1, 0.3);
  constexpr int trials = 4000;
  int inside = 0;
  for (int trial = 0; trial < trials; ++trial) {
    std::vector<PredictedAndMeasured> rows(count);
    for (PredictedAndMeasured& row : rows) row = {1, ratio(random)};
    const auto [low, high] = *summarise_errors(rows).range;
    if (const double further = ratio(random); low <= further && further <= high) ++inside;
  }
  // Three standard errors are 0.02.
  CHECK(inside > 0.78 * trials);
  CHECK(inside < 0.9 * trials);
}

TEST_CASE("weights let a few rows count in a range like many") {
  std::vector<PredictedAndMeasured> rows(200, {1, 1});
  rows.insert(rows.end(), 10, {1, 3});
  CHECK(summarise_errors(rows).range->high == 1);
  for (PredictedAndMeasured& row : std::span(rows).last(10)) row.weight = 20;
  CHECK(summarise_errors(rows).range->high == 3);
}

TEST_CASE("each kind of evidence has a range from enough rows") {
  const std::string text = format_pooled_errors(pooled_errors());
  const PooledErrors pooled = parse_pooled_errors(text, "again");
  CHECK(format_pooled_errors(pooled) == text);
  for (const ErrorSummary& error : pooled.errors) {
    CHECK(error.rows >= 30);
    CHECK(error.range->width() > 1);
  }
  CHECK_THAT(test::refusal_of(
                 [&] { parse_pooled_errors(text.substr(0, text.find("topology =")), "cut"); }),
             Catch::Contains("topology: each error needs"));
}
