// Guards the presets' accuracy on a fixed sample of the published measurements.
#include "shmsim/tools/calibrate/from_results.hpp"
#include "shmsim/tools/calibrate/sample.hpp"
#include "shmsim/tools/measurements/score_report.hpp"
#include "support/catch.hpp"
#include "support/options.hpp"

using namespace shmsim;
using namespace shmsim::test;

namespace {

struct Bound {
  std::string machine;
  std::string file;
  double median_pct;
  double p90_pct;
};

constexpr std::size_t sampled_rows = 120;
/// It differs from the fit's seed, so that most of the sampled rows of collectives were not fitted.
constexpr std::uint64_t seed = 2;

}  // namespace

TEST_CASE("the presets predict the published measurements no worse than they did") {
  const Bound bound = GENERATE(values<Bound>({
      {"xeon-6126", "pingpong.csv", 7, 24},
      {"xeon-6126", "collectives.csv", 7, 15},
      {"epyc-7h12", "pingpong.csv", 7.5, 25},
      {"epyc-7h12", "collectives.csv", 8.5, 22},
      {"epyc-9374f", "pingpong.csv", 5, 24},
  }));
  const std::optional<std::string> path = shared_file("measurements/" + bound.file);
  if (!path) return;

  const Scenario options =
      scenario_of({{"machine", bound.machine}, {"iterations", std::to_string(fitting_calls)}});
  const Observations all = observations_of(import_results({*path}), options, registry());
  std::vector<Observation> rows;
  for (const WeightedRow& drawn : draw_sample(all.rows, sampled_rows, seed))
    rows.push_back(drawn.row);
  Resolver resolver(registry(), Backend::simulated);
  const std::vector<Score> scores = scores_of(compare(rows, resolver, {}));

  INFO(format_scores(scores));
  REQUIRE_FALSE(scores.empty());
  CHECK(scores.back().error.rows == std::ssize(rows));
  CHECK(scores.back().error.median_pct <= bound.median_pct);
  CHECK(scores.back().error.p90_pct <= bound.p90_pct);
}
