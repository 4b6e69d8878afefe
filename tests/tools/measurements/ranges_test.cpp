// Each prediction gets the range of the evidence that exists for it.
#include "shmsim/models/machine/machine_file.hpp"
#include "shmsim/tools/calibrate/from_results.hpp"
#include "shmsim/tools/measurements/score.hpp"
#include "shmsim/tools/report/range_notes.hpp"
#include "shmsim/tools/report/table.hpp"
#include "support/catch.hpp"
#include "support/options.hpp"

using namespace shmsim;
using namespace shmsim::test;
using Catch::Contains;

namespace {

/// The range of the n-th kind of evidence is 0.9 to 1.1 + n / 10.
PooledErrors invented_pool() {
  PooledErrors pooled{.measured_libraries = {"openmpi-4.1", "mpich-4"}};
  double high = 1;
  for (ErrorSummary& error : pooled.errors)
    error = {.range = {{0.9, high += 0.1}}, .most_ranks = 2};
  return pooled;
}

Machine machine_with(ParameterOrigin origin, std::size_t count = 1) {
  Machine machine = load_machine("synthetic:core:8 pu:1");
  for (const ParameterField& field : parameter_fields().first(count)) {
    machine.set(field, machine.value(field), origin);
  }
  return machine;
}

/// Its error is that of bcast on up to 4 ranks with openmpi-4.1.
Machine scored_machine(ErrorRange range = {0.95, 1.05}, int rows = 100, bool held_back = true) {
  Machine machine = machine_with(ParameterOrigin::fitted);
  machine.set_observed_errors({{.library = "openmpi-4.1",
                                .group = "collectives",
                                .held_back = held_back,
                                .error = {.rows = rows, .range = range, .most_ranks = 4},
                                .ops = {"bcast"},
                                .model = machine.model_digest("openmpi-4.1")}});
  return machine;
}

/// The machine goes through a file, so that its errors do too.
std::vector<ResolvedCase> cases_on(const Machine& machine, Options changes = {}) {
  const TemporaryDirectory directory;
  changes.insert({{"machine", directory.write("m.toml", format_machine_file(machine))},
                  {"library", "openmpi-4.1"},
                  {"op", "bcast"},
                  {"ranks", "2"},
                  {"bytes", "4K"}});
  return Resolver(registry(), Backend::simulated).resolve(scenario_of(changes));
}

ExpectedError expected_on(const Machine& machine, const Options& changes = {}) {
  return expected_error(cases_on(machine, changes).front(), invented_pool());
}

std::vector<Result> with_latencies(const std::vector<ResolvedCase>& cases,
                                   const std::vector<double>& latencies) {
  std::vector<Result> results;
  results.reserve(cases.size());
  for (const ResolvedCase& resolved : cases) {
    results.push_back({resolved, Measurement{.latency_us = latencies.at(results.size())}});
  }
  return results;
}

}  // namespace

TEST_CASE("what was never measured has a wider range than what was") {
  const Options change =
      GENERATE(Options{{"op", "allgatherv"}}, Options{{"op", "ibcast"}},
               Options{{"op", "neighbor_alltoall"}}, Options{{"set", "skew_ns=1000"}},
               Options{{"set", "shared_pages=interleaved"}}, Options{{"set", "streaming_cores=2"}});
  CAPTURE(change.begin()->second);
  const ExpectedError expected = expected_on(scored_machine(), change);
  CHECK(expected.evidence >= Evidence::other_operations);
  CHECK(expected.range.high >= invented_pool()[Evidence::other_operations].range->high);
}

TEST_CASE("the presets' errors were seen with their present parameters") {
  for (const std::string_view name : preset_names()) {
    CAPTURE(name);
    const Machine machine = load_machine(name);
    CHECK(machine.calibrated() == (machine.has_own_fit() && name != "xeon-e5-2690"));
    for (const ObservedError& seen : machine.observed_errors()) CHECK(machine.is_current(seen));
  }
}

TEST_CASE("on a measured machine, the range follows from what was measured") {
  const auto [key, value, evidence, high] =
      GENERATE(table<std::string, std::string, Evidence, double>({
          {"ranks", "4", Evidence::machine_and_library, 1.05},
          {"set", "cma=off", Evidence::machine_and_library, 1.05},
          {"ranks", "5", Evidence::machine_and_library, 1.1},
          {"op", "scatter", Evidence::machine_and_library, 1.1},
          {"library", "mpich-4", Evidence::separately, 1.2},
          {"library", "shmsim", Evidence::unmeasured_library, 1.4},
          {"set", "send_cycles=1", Evidence::unmeasured_library, 1.4},
          {"set", "queue=lamport", Evidence::unmeasured_library, 1.4},
          {"op", "pingpong", Evidence::other_operations, 1.5},
          {"op", "put", Evidence::other_operations, 1.5},
          {"set", "line_same_l3_ns=1", Evidence::relative, 1.7},
      }));
  CAPTURE(key, value);
  const ExpectedError expected = expected_on(scored_machine(), {{key, value}});
  CHECK(expected.evidence == evidence);
  CHECK(expected.range.high == Approx(high));
}

TEST_CASE("few or fitted rows can widen the pooled range, but not narrow it") {
  const auto [rows, held_back] = GENERATE(table<int, bool>({{99, true}, {5000, false}}));
  const ErrorRange range = expected_on(scored_machine({0.99, 3}, rows, held_back)).range;
  CHECK(range.low == 0.9);
  CHECK(range.high == 3);
}

TEST_CASE("a range includes the prediction") {
  CHECK(expected_on(scored_machine({1.2, 1.3})).range.low == 1);
}

TEST_CASE("without errors of its own, a machine's range follows from its parameters' origins") {
  CHECK(expected_on(load_machine("synthetic:core:8 pu:1")).evidence == Evidence::topology);
  CHECK(expected_on(machine_with(ParameterOrigin::estimated)).evidence == Evidence::relative);
  CHECK(expected_on(machine_with(ParameterOrigin::measured)).evidence == Evidence::relative);

  const Machine probed = machine_with(ParameterOrigin::measured, parameter_fields().size() / 2);
  CHECK(expected_on(probed, {{"library", "shmsim"}}).evidence == Evidence::probes);
  CHECK(expected_on(probed, {{"library", "shmsim"}, {"op", "put"}}).evidence == Evidence::probes);
  CHECK(expected_on(probed, {{"op", "put"}}).evidence == Evidence::unmeasured_library);
  CHECK(expected_on(probed, {{"ranks", "8"}}).evidence == Evidence::other_operations);
  CHECK(expected_on(probed, {{"set", "line_same_l3_ns=1"}}).evidence == Evidence::relative);
}

TEST_CASE("overheads that probes have fitted are not called estimates") {
  Machine probed = machine_with(ParameterOrigin::measured, parameter_fields().size() / 2);
  const auto reason = [&] {
    return std::string(expected_on(probed, {{"library", "mpich-5"}}).reason);
  };
  CHECK_THAT(reason(), Contains("are estimates"));
  probed.set_overhead("mpich-5", "send_cycles", 200);
  CHECK_THAT(reason(), Contains("measured, by probes"));
}

TEST_CASE("a machine keeps its range under another name, but not once it is edited") {
  Machine machine = scored_machine();
  machine.rename("mine");
  CHECK(expected_on(machine).evidence == Evidence::machine_and_library);
  machine.set(*find_parameter("line_same_l3_ns"), 20, ParameterOrigin::fitted);
  CHECK(expected_on(machine).evidence == Evidence::relative);
  CHECK_THAT(calibration_note(cases_on(machine).front()),
             Contains("uncalibrated: no error is known"));
}

TEST_CASE("a profile of the user's keeps the range unless it changes the library's costs") {
  const TemporaryDirectory directory;
  const auto evidence_with = [&](const std::string& line) {
    const std::string text = "include = 'openmpi-4.1'\n[settings]\n" + line;
    return expected_on(scored_machine(), {{"library", directory.write("mine.toml", text)}})
        .evidence;
  };
  CHECK(evidence_with("cma = false") == Evidence::machine_and_library);
  CHECK(evidence_with("send_cycles = 5") == Evidence::unmeasured_library);
}

TEST_CASE("across nodes, the range also depends on the network") {
  need_simgrid();
  Options options{{"nodes", "2"}, {"placement", "node"}};
  CHECK(expected_on(scored_machine(), options).evidence == Evidence::several_nodes);
  options["network"] = "tcp-1g";
  CHECK(expected_on(scored_machine(), options).reason == "this network was never measured");
}

TEST_CASE("rows of another model, or on several nodes, leave no error in a machine") {
  need_simgrid();
  Machine machine = machine_with(ParameterOrigin::fitted);
  std::vector<Comparison> comparisons;
  for (const Options& changes :
       {Options{{"set", "line_same_l3_ns=1"}}, Options{{"set", "send_cycles=1"}},
        Options{{"nodes", "2"}, {"placement", "node"}}, Options{}}) {
    comparisons.push_back({{cases_on(machine, changes).front(), Measurement{.latency_us = 4}}, 2});
  }
  record_errors(machine, comparisons, /*held_back=*/true);
  REQUIRE(machine.observed_errors().size() == 1);
  CHECK(machine.observed_errors().front().error.rows == 1);
  CHECK(machine.observed_errors().front().error.range->low == 0.5);
}

TEST_CASE("a machine that release 0.1.0 wrote keeps its errors, and gets a range once scored") {
  const std::string path = SHMSIM_SOURCE_DIR "/tests/tools/measurements/machine-0.1.0.toml";
  const Machine old = parse_machine_file(format_machine_file(load_machine(path)), "again");
  CHECK(old.origin(*find_parameter("line_same_l3_ns")) == ParameterOrigin::fitted);
  CHECK(old.overheads("openmpi-4.1").at("send_cycles") == 180.5);
  REQUIRE(old.observed_errors().size() == 3);
  CHECK(old.observed_errors()[1].error.median_pct == 0.2);
  CHECK(expected_on(old).evidence == Evidence::relative);

  const Options options{
      {"machine", path}, {"library", "openmpi-4.1"}, {"op", "bcast"}, {"ranks", "2"}};
  const Machine scored = calibrate_from(imported_from("bytes,latency_us\n8,1\n8192,2\n"),
                                        scenario_of(options), {.rounds = 0}, registry())
                             .machines.front();
  CHECK(scored.model_digest("openmpi-4.1") == old.model_digest("openmpi-4.1"));
  CHECK(expected_on(scored).evidence == Evidence::machine_and_library);
}

TEST_CASE("only a time that the model predicted has a range") {
  Result result = with_latencies(cases_on(scored_machine({0.5, 2})), {10}).front();
  CHECK(range_of(result)->low == 5);
  CHECK(range_of(result)->high == 20);
  CHECK(range_of(result.resolved, 10, /*given=*/8).low == 9);
  CHECK(range_of(result.resolved, 10, /*given=*/8).high == 12);
  CHECK_FALSE(range_of({result.resolved}));
  result.resolved.backend = Backend::native;
  CHECK_FALSE(range_of(result));
}

TEST_CASE("a table has each range, and says its evidence once") {
  const std::string text = format_table(
      with_latencies(cases_on(scored_machine({0.5, 2}), {{"bytes", "8,64"}}), {10, 30}));
  CHECK_THAT(text, Contains("low_us  high_us\n") && Contains("5.00     20.0\n") &&
                       Catch::EndsWith(
                           "15.0     60.0\n\nRange: -50% to +100% should hold 4 "
                           "measurements in 5; this machine was measured with this library\n"));
}

TEST_CASE("a range says if a setting is why it is wide") {
  CHECK_THAT(std::string(expected_on(scored_machine(), {{"set", "queue=lamport"}}).reason),
             Contains("a setting gives"));
  CHECK_THAT(std::string(expected_on(scored_machine(), {{"library", "shmsim"}}).reason),
             Contains("are estimates"));
}

TEST_CASE("the line for the other cases follows those that name theirs") {
  const std::vector<Result> results = with_latencies(
      cases_on(scored_machine(), {{"op", "scatter,bcast"}, {"ranks", "2,5"}}), {1, 1, 1, 1});
  const std::vector<std::string> notes = range_notes(ranged_times(results));
  REQUIRE(notes.size() == 2);
  CHECK_THAT(notes[0], Catch::StartsWith("Range for op bcast, ranks 2: "));
  CHECK_THAT(notes[1], Catch::StartsWith("Range for the other cases: "));
}

TEST_CASE("two lines are never both for the other cases") {
  // Each library was measured with one of the two operations.
  Machine machine = scored_machine({1, 1}, /*rows=*/9);
  std::vector<ObservedError> errors(2, machine.observed_errors().front());
  errors[1].library = "mpich-4";
  errors[1].group = "point_to_point";
  machine.set_observed_errors(errors);
  const std::vector<Result> results = with_latencies(
      cases_on(machine, {{"library", "openmpi-4.1,mpich-4"}, {"op", "pingpong,bcast"}}),
      {1, 1, 9, 9});
  CHECK_THAT(range_lines(ranged_times(results)),
             Contains("Range for some cases: ") && !Contains("other cases"));
}

TEST_CASE("placements that differ in their range are named") {
  need_simgrid();
  const std::vector<Result> results = with_latencies(
      cases_on(scored_machine(), {{"nodes", "2"}, {"placement", "core,node"}}), {1, 1});
  CHECK_THAT(range_lines(ranged_times(results)),
             Contains("Range for placement core: ") && Contains("Range for placement node: "));
}

TEST_CASE("libraries tie if their ranges overlap, and algorithms never do") {
  const Machine machine = scored_machine({0.5, 2});
  const std::string libraries = format_table(
      with_latencies(cases_on(machine, {{"library", "openmpi-4.1,mpich-4"}, {"bytes", "8,64"}}),
                     {10, 10, 19, 900}));
  CHECK_THAT(libraries,
             Contains("a  the ranges cannot tell this from the fastest, openmpi-4.1\n") &&
                 Contains("Range for library mpich-4: ") && Contains("In 1 of 2 comparisons"));

  const std::string algorithms =
      format_table(with_latencies(cases_on(machine, {{"algorithm", "chain,binomial"}}), {11, 10}));
  CHECK_THAT(algorithms, Contains("binomial    5.00     20.0\n") && !Contains("cannot tell"));
}
