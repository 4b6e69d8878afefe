#include <numbers>
#include <set>

#include "shmsim/models/machine/machine_file.hpp"
#include "shmsim/tools/calibrate/from_results.hpp"
#include "shmsim/tools/calibrate/least_squares.hpp"
#include "shmsim/tools/calibrate/sample.hpp"
#include "shmsim/tools/report/report.hpp"
#include "support/catch.hpp"
#include "support/options.hpp"
#include "support/refusal.hpp"

using namespace shmsim;
using namespace shmsim::test;
using Catch::Contains;

namespace {

const std::string two_sockets = "synthetic:pack:2 numa:1 l3:1 core:2 pu:1";

double value_of(const Machine& machine, std::string_view name) {
  return machine.value(*find_parameter(name));
}

/// Times of barriers on a machine with a high latency between sockets and a high send overhead.
const ImportedResults& slow_barriers() {
  static const ImportedResults imported = [] {
    Scenario scenario = scenario_of({{"machine", two_sockets},
                                     {"op", "barrier"},
                                     {"algorithm", "bruck,linear,double_ring"},
                                     {"ranks", "2..4"},
                                     {"placement", "core,socket"}});
    scenario.set_option("set", {"line_cross_socket_ns=330", "send_cycles=150"});
    Resolver resolver(registry(), Backend::simulated);
    const std::vector<Result> results = sweep(resolver.resolve(scenario), scenario.controls());
    return imported_from(report_of(results, Format::csv).output);
  }();
  return imported;
}

}  // namespace

TEST_CASE("a step solves for a cost and a rate, and an outlier hardly moves it") {
  // The cost is 2 and the rate is 0.5 times the present; each makes up all or half of a time.
  std::vector<Equation> equations{{-std::numbers::ln2, 100, {1, 0}},
                                  {-std::numbers::ln2, 100, {0, 1}},
                                  {-std::numbers::ln2, 100, {0.5, 0.5}},
                                  {std::log(30), 5, {1, 0}}};
  const std::vector<double> step = best_step(equations, std::vector<FitVariable>{{false}, {true}});
  CHECK(std::exp(step[0]) == Approx(2).epsilon(0.01));
  CHECK(std::exp(step[1]) == Approx(0.5).epsilon(0.01));
}

TEST_CASE("unknowns that only ever act together are not determined") {
  const std::vector<Equation> equations{{0, 100, {0.5, 0.5, 0, 0}}, {0, 100, {0, 0, 1, 0}}};
  const std::vector<double> left = deviations(equations, 4);
  CHECK(left[0] == Approx(prior_deviation / std::sqrt(2)).epsilon(0.01));
  CHECK(left[2] == Approx(0.05 / std::sqrt(100)).epsilon(0.01));
  CHECK(left[3] == Approx(prior_deviation));
  CHECK(constrain(equations, 0));
  CHECK_FALSE(constrain(equations, 3));
}

TEST_CASE("an unknown that no equation constrains follows the one to which it is tied") {
  const std::vector<Equation> equations{{-std::numbers::ln2, 100, {1, 0, 0}}};
  const std::vector<FitVariable> variables{{}, {.tied_to = 0}, {.tied_to = 0, .most_step = 0.1}};
  const std::vector<double> step = best_step(equations, variables);
  CHECK(std::exp(step[0]) == Approx(2).epsilon(0.01));
  CHECK(step[1] == Approx(step[0]));
  CHECK(step[2] == 0.1);
}

TEST_CASE(
    "unknowns that were idle on a similar data point are changed together, and none is missed") {
  const Unknowns unknowns({load_machine(two_sockets)}, {});
  std::size_t calls = 0;
  const DataPoint point{.predict = [&](const CandidateModel& candidate, Precision /*precision*/) {
    ++calls;
    return single_time(candidate.parameters.line_ns.node);
  }};
  Secants idle;
  for (const Unknown& unknown : unknowns.all()) idle[unknown.key] = {};
  const Secants secants =
      secants_of(point, unknowns, unknowns.base_values(), unknowns.affecting(0, ""), idle, 1);
  CHECK(secants.size() == unknowns.size());
  for (const auto& [key, secant] : secants) {
    const bool constrained = key == "line_cross_socket_ns";
    CHECK(secant.change[0] == Approx(constrained ? std::expm1(secant.log_step) : 0));
  }
  CHECK(calls < unknowns.size() / 2);
}

TEST_CASE("the clock and the sizes of pages are never fitted") {
  const Unknowns unknowns({load_machine("grace-4x72")}, {});
  for (const std::string_view key : {"clock_ghz", "page_kib", "huge_page_kib"}) {
    CHECK(std::ranges::count(unknowns.all(), key, &Unknown::key) == 0);
  }
  CHECK(std::ranges::count(unknowns.all(), "pin_page_ns", &Unknown::key) == 1);
}

TEST_CASE("a sample takes alike from long series, and spreads over ranks and sizes") {
  std::string text = "op,ranks,bytes,latency_us\n";
  for (const auto& [op, most_ranks] : {std::pair("bcast", 40), std::pair("gather", 9)}) {
    for (int ranks = 2; ranks <= most_ranks; ++ranks) {
      for (int power = 0; power < 21; ++power) {
        text += fmt::format("{},{},{},1\n", op, ranks, 1 << power);
      }
    }
  }
  std::set<int> ranks;
  std::set<std::size_t> sizes;
  int gathers = 0;
  double total_weight = 0;
  Resolver resolver(registry(), Backend::simulated);
  const Observations all = observe(text, {{"machine", "epyc-7h12"}});
  for (const auto& [row, weight] : draw_sample(all.rows, 120, GENERATE(1, 2, 3), resolver)) {
    total_weight += weight;
    if (row.asked.benchmark.op->name() != "gather") continue;
    ++gathers;
    ranks.insert(row.asked.ranks);
    sizes.insert(row.asked.benchmark.bytes);
  }
  CHECK(total_weight == Approx(2 * 160.0 / 6));
  CHECK(gathers == Approx(60).margin(10));
  CHECK(ranks.size() == 8);
  CHECK(sizes.size() >= 17);
}

TEST_CASE("a sample prefers cheap rows, and does not pass over a library with few") {
  std::string text = "library,op,ranks,bytes,latency_us\n";
  for (int bytes = 1; bytes <= 160; ++bytes) {
    for (const std::string_view op : {"bcast", "reduce", "gather", "alltoall"}) {
      text += fmt::format("mpich-4,{},128,{},1\n", op, 4 * bytes);
    }
    if (bytes <= 40) text += fmt::format("openmpi-5.0,bcast,128,{},1\n", bytes);
  }
  Resolver resolver(registry(), Backend::simulated);
  const Observations all = observe(text, {{"machine", "epyc-7h12"}});
  std::map<std::string, int> drawn;
  for (const auto& [row, weight] : draw_sample(all.rows, 100, 1, resolver)) {
    ++drawn[fmt::format("{} {}", row.asked.library.text, row.asked.benchmark.op->name())];
  }
  CHECK(drawn["mpich-4 alltoall"] > 0);
  CHECK(drawn["mpich-4 alltoall"] < drawn["mpich-4 bcast"] / 2);
  // It has a sixteenth of the other's rows, and so gets a quarter as many: as much as one series.
  CHECK(drawn["openmpi-5.0 bcast"] == Approx(drawn["mpich-4 bcast"]).margin(1));
}

TEST_CASE("a short message is no costlier to simulate than a longer one") {
  Resolver resolver(registry(), Backend::simulated);
  const Observations all = observe("op,ranks,bytes,latency_us\nbcast,2,1,1\nbcast,2,4096,1\n");
  for (const Observation& row : all.rows) CHECK(simulation_cost(row.resolve(resolver)) < 1.1);
}

TEST_CASE("a fit recovers a machine and a library, and predicts the rows held back") {
  const FitOptions options{.fit = {"line_*_ns", "send_cycles", "cma_call_ns"},
                           .pin = {"line_service_ns", "line_same_l3_ns"},
                           .hold_back = {"algorithm=double_ring", "ranks=3"}};
  const FittedModel found = calibrate_from(slow_barriers(), {}, options, registry());
  const Machine& machine = found.machines.front();
  CHECK(value_of(machine, "line_cross_socket_ns") == Approx(330).epsilon(0.03));
  CHECK(machine.overheads("shmsim").at("send_cycles") == Approx(150).epsilon(0.15));
  CHECK(machine.origin(*find_parameter("line_cross_socket_ns")) == ParameterOrigin::fitted);
  CHECK(machine.origin(*find_parameter("line_service_ns")) == ParameterOrigin::assumed);
  CHECK(machine.origin(*find_parameter("cma_call_ns")) == ParameterOrigin::assumed);

  // Three algorithms, three rank counts and two placements; two of each of the first were fitted.
  REQUIRE(machine.observed_errors().size() == 2);
  for (const ObservedError& seen : machine.observed_errors()) {
    CHECK(seen.error.rows == (seen.held_back ? 10 : 8));
    CHECK(seen.error.median_pct < 3);
  }
  CHECK_THAT(found.summary, Contains("left as they were: line_same_core_ns") &&
                                Contains("\n# cma_call_ns") && Contains("\nshmsim run --op "));
}

TEST_CASE("a fit is the same for any number of jobs") {
  const auto fitted = [](const std::string& jobs) {
    const FitOptions options{
        .sample = 12, .rounds = 2, .fit = {"line_cross_socket_ns", "line_same_l3_ns"}};
    return format_machine_file(
        calibrate_from(slow_barriers(), scenario_of({{"jobs", jobs}}), options, registry())
            .machines.front());
  };
  CHECK(fitted("1") == fitted("3"));
}

TEST_CASE("a matrix gives the median of each distance, by the system's numbers of the CPUs") {
  // CPUs 0 and 2 are on one socket.
  const Scenario options =
      scenario_of({{"machine", "synthetic:pack:2 l3:1 core:2 pu:1(indexes=0,2,1,3)"}});
  const FitOptions lines{.fit = {"line_same_l3_ns", "line_cross_socket_ns"}};
  const ImportedResults matrix = imported_from(",,,\n140,,,\n30,150,,\n150,32,900,\n");
  const Machine machine = calibrate_from(matrix, options, lines, registry()).machines.front();
  CHECK(value_of(machine, "line_same_l3_ns") == Approx(31).epsilon(0.005));
  CHECK(value_of(machine, "line_cross_socket_ns") == Approx(150).epsilon(0.005));
  CHECK_THAT(
      refusal_of([&] { calibrate_from(imported_from(",\n40,\n"), options, lines, registry()); }),
      Contains("a matrix of 2 hardware threads, but the machine has 4"));
}

TEST_CASE("a matrix tells how the CPUs are numbered, whatever the topology supposes") {
  // The core of each CPU. Cores 0 and 1 are on one socket.
  const auto cores = GENERATE(values<std::array<int, 8>>({{0, 0, 1, 1, 2, 2, 3, 3},
                                                          {0, 1, 2, 3, 0, 1, 2, 3},
                                                          {0, 2, 1, 3, 0, 2, 1, 3},
                                                          {0, 0, 2, 2, 1, 1, 3, 3}}));
  std::string matrix;
  for (std::size_t a = 1; a < cores.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      const char* between_cores = cores[a] / 2 == cores[b] / 2 ? "50," : "140,";
      matrix += cores[a] == cores[b] ? "8," : between_cores;
    }
    matrix += '\n';
  }
  const std::string indexes = GENERATE("", "(indexes=0,4,1,5,2,6,3,7)");
  const Scenario options =
      scenario_of({{"machine", "synthetic:pack:2 l3:1 core:2 pu:2" + indexes}});
  const Machine machine =
      calibrate_from(imported_from(matrix), options, {.advise = false}, registry())
          .machines.front();
  CHECK(value_of(machine, "line_same_core_ns") == Approx(8).epsilon(0.005));
  CHECK(value_of(machine, "line_same_l3_ns") == Approx(50).epsilon(0.005));
  CHECK(value_of(machine, "line_cross_socket_ns") == Approx(140).epsilon(0.005));
}

TEST_CASE("a matrix that suits no usual numbering, or two of them, is refused") {
  const auto refusal = [](const std::string& matrix) {
    return refusal_of([&] {
      calibrate_from(imported_from(matrix), scenario_of({{"machine", two_sockets}}), {},
                     registry());
    });
  };
  CHECK_THAT(refusal("140\n140,50\n50,140,140\n"), Contains("does not suit") && Contains("lstopo"));
  CHECK_THAT(refusal("50\n70,60\n60,70,50\n"),
             Contains("numbered as in the topology or round robin over the sockets"));
}

TEST_CASE("options of a fit that name nothing are refused") {
  const auto refusal = [](const FitOptions& options) {
    return refusal_of([&] { calibrate_from(slow_barriers(), {}, options, registry()); });
  };
  CHECK_THAT(refusal({.pin = {"line_cross_socket"}}),
             Contains("did you mean 'line_cross_socket_ns'"));
  CHECK_THAT(refusal({.pin = {"*"}}), Contains("nothing to fit"));
  CHECK_THAT(refusal({.hold_back = {"ranks=9"}}), Contains("--hold-back: no row has ranks=9"));
  CHECK_THAT(refusal({.hold_back = {"op=barrier"}}), Contains("leaves no row to fit"));
}
