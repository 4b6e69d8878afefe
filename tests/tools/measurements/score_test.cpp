
#include "shmsim/models/machine/machine_file.hpp"
#include "shmsim/tools/measurements/score_report.hpp"
#include "shmsim/tools/report/ranges.hpp"
#include "support/catch.hpp"
#include "support/options.hpp"
#include "support/refusal.hpp"

using namespace shmsim;
using namespace shmsim::test;
using Catch::Contains;

namespace {

/// The errors are +10%, -50%, +100%, -20% and 0. At 8 bytes `chain` is predicted fastest and is 5%
/// slower than the best; at 16 bytes it is predicted fastest and is 25% slower.
std::vector<Comparison> invented_comparisons() {
  const Observations seen = observe(
      "algorithm,bytes,latency_us\n"
      "binomial,8,2\nchain,8,2.1\nbinomial,16,4\nchain,16,5\nauto,16,1\n",
      {{"machine", "xeon-6126"}, {"op", "bcast"}, {"ranks", "2"}});
  const std::vector<double> predicted{2.2, 1.05, 8, 4, 1};
  Resolver resolver(registry(), Backend::simulated);
  std::vector<Comparison> comparisons;
  for (const Observation& row : seen.rows) {
    const Measurement measurement{.latency_us = predicted[comparisons.size()]};
    comparisons.push_back({{row.resolve(resolver), measurement}, row.measured_us});
  }
  return comparisons;
}

const std::string machine_text = R"([topology]
synthetic = "core:2 pu:1"
[fitted]
line_same_l3_ns = 50
[overheads."openmpi-4.1"]
send_cycles = 1234
[errors."openmpi-4.1"]
bcast.fitted = { median_pct = 5.1, p90_pct = 14, rows = 120 }
bcast.held_back = { median_pct = 6, p90_pct = 20.5, rows = 30 }
)";

ResolvedCase resolved_on(const std::string& machine, Options options) {
  const TemporaryDirectory directory;
  options["machine"] = directory.write("m.toml", machine);
  return Resolver(registry(), Backend::simulated).resolve(scenario_of(options)).front();
}

}  // namespace

TEST_CASE("scores are quantiles of the absolute error, and the share of good choices") {
  const std::vector<Score> scores = scores_of(invented_comparisons());
  REQUIRE(scores.size() == 1);
  CHECK(scores[0].error.rows == 5);
  CHECK(scores[0].error.median_pct == Approx(20));
  CHECK(scores[0].error.p90_pct == Approx(50 + 0.6 * (100 - 50)));
  CHECK(scores[0].compared_cases == 2);
  CHECK(scores[0].good_choices == 1);
}

TEST_CASE("scores have the share of the measurements inside the range, and its width") {
  std::vector<Comparison> comparisons = invented_comparisons();
  const auto [low, high] = expected_error(comparisons.front().predicted.resolved).range;
  const std::array factors{0.99 * low, 1.01 * low, 1.0, 0.99 * high, 1.01 * high};
  for (std::size_t row = 0; row < factors.size(); ++row) {
    comparisons[row].measured_us =
        factors[row] * comparisons[row].predicted.measurement->latency_us;
  }
  const Score score = scores_of(comparisons).front();
  CHECK(score.in_range_pct == Approx(60));
  CHECK(score.median_width == Approx(high / low));
}

TEST_CASE("the report has each row's error, and fails only past a limit") {
  const std::vector<Comparison> comparisons = invented_comparisons();
  const auto failures = [&](std::string_view limits) {
    return report_of(comparisons, Format::table, parse_error_limits(limits)).failures.size();
  };
  CHECK(failures("21") == 0);
  CHECK(failures("19%") == 1);
  CHECK(failures("21/81") == 0);
  CHECK(failures("21/79") == 1);

  const Report report = report_of(comparisons, Format::csv, {});
  CHECK_THAT(report.output, Contains(",measured_us,error_pct,spread_pct,low_us,high_us\n") &&
                                Contains(",2.1,-50,,"));
  CHECK_THAT(report.summary, Contains("20.0") && Contains("80.0") && Contains("50.0% of 2") &&
                                 Contains("in_range_pct  range_width\n"));
}

TEST_CASE("a machine's overheads apply to their library alone, and --set goes over them") {
  const std::string rewritten = format_machine_file(parse_machine_file(machine_text, "m"));
  const auto send_cycles = [&](const Options& options) {
    return resolved_on(rewritten, options).library->messaging().overheads.send.count;
  };
  CHECK(send_cycles({{"library", "openmpi-4.1"}}) == 1234);
  CHECK(send_cycles({{"library", "openmpi-4.1"}, {"set", "send_cycles=7"}}) == 7);
  CHECK(send_cycles({{"library", "mpich-4"}}) ==
        Library(registry(), "mpich-4").messaging().overheads.send.count);
}

TEST_CASE("a mistake in a machine's overheads or errors is refused") {
  const auto [table_text, message] = GENERATE(table<std::string, std::string>({
      {"[overheads.shmsim]\nsend_cycle = 1", "did you mean 'send_cycles'"},
      {"[overheads.shmsim]\nsend_cycles = -1", "cannot be negative"},
      {"[overheads.mpich]\nsend_cycles = 1", "unknown library 'mpich'"},
      {"[errors.shmsim]\nbcast.fitted = { rows = 3 }", "needs median_pct, p90_pct and rows"},
      {"[errors.shmsim.collectives.fitted]\nrange = [1.2, 0.9]", "range is given as [LOW, HIGH]"},
      {"[errors.shmsim.collectives.fitted]\nrange = [0, 1]", "range is given as [LOW, HIGH]"},
      {"[errors.shmsim]\ncollective.fitted = { rows = 3, median_pct = 1, p90_pct = 2 }",
       "did you mean 'collectives'"},
      {"[errors.shmsim]\nbcast = 5", "GROUP.fitted or GROUP.held_back"},
  }));
  CHECK_THAT(refusal_of([&, more = table_text] { resolved_on(machine_text + more, {}); }),
             Contains(message));
}
