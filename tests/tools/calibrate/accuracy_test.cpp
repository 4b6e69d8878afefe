// Guards the accuracy of each measured machine and library, on a fixed sample of its rows.
#include "shmsim/tools/calibrate/data_point.hpp"
#include "shmsim/tools/calibrate/sample.hpp"
#include "shmsim/tools/measurements/score_report.hpp"
#include "support/catch.hpp"
#include "support/options.hpp"

using namespace shmsim;
using namespace shmsim::test;

namespace {

struct Bound {
  std::string machine;
  std::string library;
  std::string file;
  std::size_t rows;
  double median_pct;
  double p90_pct;
};

const std::vector<Bound> bounds{
    {"xeon-6126", "openmpi-4.1", "pingpong.csv", 52, 14, 38},
    {"xeon-6126", "openmpi-4.1-ucx", "pingpong.csv", 120, 7, 23},
    {"xeon-6126", "openmpi-4.1-ucx", "collectives.csv", 120, 6.5, 16},
    {"epyc-7h12", "openmpi-4.1-ucx", "pingpong.csv", 120, 7.5, 21},
    {"epyc-7h12", "openmpi-4.1-ucx", "collectives.csv", 120, 9.5, 25},
    {"epyc-9374f", "openmpi-5.0-ucx", "pingpong.csv", 92, 5.5, 24},
    {"epyc-7742", "mpich-4", "other-clusters.csv", 16, 8, 37},
    {"epyc-7742", "cray-mpich-8", "other-clusters.csv", 40, 12, 36},
    {"grace-4x72", "mpich-4", "other-clusters.csv", 16, 8.5, 16},
    {"grace-4x72", "openmpi-5.0", "other-clusters.csv", 20, 9.5, 27},
    {"thunderx2", "openmpi-4.1-ucx", "other-clusters.csv", 24, 5, 30},
    {"thunderx2", "mvapich2-2.3", "other-clusters.csv", 24, 4.5, 13},
    {"cascadelake-2x24", "openmpi-xhc", "other-clusters.csv", 60, 6, 18},
    {"icelake-2x24", "openmpi-xhc", "other-clusters.csv", 60, 6.5, 20},
};

/// It differs from the fit's seed, so that many of the sampled rows of long series were not fitted.
constexpr std::uint64_t seed = 2;
/// Costlier rows take over a second each.
constexpr double max_cost = 40;

}  // namespace

TEST_CASE("the presets predict the published measurements no worse than they did") {
  const Bound bound = GENERATE(from_range(bounds));
  const std::optional<std::string> path = shared_file("measurements/" + bound.file);
  if (!path) return;

  const Scenario options = scenario_of({{"machine", bound.machine}, {"library", bound.library}});
  Observations all = observations_of(import_results({*path}), options, registry());
  Resolver resolver(registry(), Backend::simulated);
  std::erase_if(all.rows, [&](const Observation& row) {
    return simulation_cost(row.resolve(resolver)) > max_cost;
  });
  std::vector<Observation> rows;
  for (const WeightedRow& drawn : draw_sample(all.rows, bound.rows, seed, resolver)) {
    rows.push_back(drawn.row);
  }
  const std::vector<Score> scores = scores_of(compare(rows, resolver, {}));

  INFO(bound.file << '\n' << format_scores(scores));
  REQUIRE_FALSE(scores.empty());
  CHECK(scores.back().error.rows == static_cast<int>(bound.rows));
  CHECK(scores.back().error.median_pct <= bound.median_pct);
  CHECK(scores.back().error.p90_pct <= bound.p90_pct);
}
