// An error figure is claimed for the cases on which it was seen, and for no others.
#include <regex>

#include "shmsim/models/machine/machine_file.hpp"
#include "shmsim/tools/calibrate/from_results.hpp"
#include "shmsim/tools/measurements/score.hpp"
#include "shmsim/tools/report/quoted_errors.hpp"
#include "support/catch.hpp"
#include "support/options.hpp"

using namespace shmsim;
using namespace shmsim::test;
using Catch::Contains;
using Catch::StartsWith;

namespace {

/// A case that the preset's errors cover, with the `changes` applied to it.
std::vector<ResolvedCase> bcasts(Options changes = {}) {
  changes.insert({{"machine", "xeon-6126"},
                  {"library", "openmpi-4.1-ucx"},
                  {"op", "bcast"},
                  {"algorithm", "binomial"},
                  {"ranks", "12"},
                  {"bytes", "4K"}});
  return Resolver(registry(), Backend::simulated).resolve(scenario_of(changes));
}

ResolvedCase bcast_on_copy(const std::string& pattern, const std::string& replacement) {
  const std::string preset = format_machine_file(load_machine("xeon-6126"));
  const std::string edited = std::regex_replace(preset, std::regex(pattern), replacement);
  REQUIRE(edited != preset);
  const TemporaryDirectory directory;
  return bcasts({{"machine", directory.write("copy.toml", edited)}}).front();
}

const std::string claim = "median/p90 error";

}  // namespace

TEST_CASE("the presets' errors were seen with their present parameters") {
  for (const std::string_view name : preset_names()) {
    CAPTURE(name);
    const Machine machine = load_machine(name);
    CHECK(machine.calibrated() == (machine.has_own_fit() && name != "xeon-e5-2690"));
    for (const ObservedError& seen : machine.observed_errors()) CHECK(machine.is_current(seen));
  }
}

TEST_CASE("an error is claimed only for cases like those on which it was seen") {
  const auto [key, value, expected] = GENERATE(table<std::string, std::string, std::string>({
      {"bytes", "1M", "median/p90 error"},
      {"algorithm", "auto", "median/p90 error"},
      {"placement", "cores:0-11", "median/p90 error"},
      {"ranks", "1", "not validated for ranks 1"},
      {"bytes", "2M", "not validated for bytes 2M"},
      {"placement", "socket", "not validated for placement socket"},
      {"algorithm", "chain:segsize=1K", "not validated for algorithm chain:segsize=1K"},
      {"set", "cma=off", "not validated for settings cma=off"},
      {"set", "send_cycles=1", "not validated for settings send_cycles=1"},
      {"set", "line_same_l3_ns=1", "not validated with this topology and these parameters"},
      {"buffers", "cold", "not validated for settings buffers=cold"},
      {"method", "back-to-back", "not validated for settings method=back-to-back"},
      {"root", "3", "not validated for settings root=3"},
      {"library", "openmpi-4.1", "not validated"},
      {"op", "scatter", "not validated"},
  }));
  CAPTURE(key, value);
  CHECK_THAT(validation_of(bcasts({{key, value}}).front()), StartsWith(expected));
}

TEST_CASE("an error is not claimed across nodes, nor for a profile of the user's") {
  need_simgrid();
  CHECK_THAT(validation_of(bcasts({{"nodes", "2"}, {"placement", "node"}}).front()),
             StartsWith("not validated across nodes") && !Contains("%"));
  const TemporaryDirectory directory;
  const std::string file =
      directory.write("mine.toml", "include = 'openmpi-4.1-ucx'\n[settings]\ncma = false");
  CHECK(validation_of(bcasts({{"library", file}}).front()) == "not validated for library " + file);
}

TEST_CASE("a copy of a preset keeps its errors until its model is edited") {
  const ResolvedCase renamed = bcast_on_copy("name = .*", "name = 'mine'");
  CHECK_THAT(validation_of(renamed), StartsWith(claim));
  CHECK(renamed.machine->calibration() == "calibrated");

  const auto [pattern, replacement] = GENERATE(table<std::string, std::string>({
      {"synthetic = .*", "synthetic = 'pack:2 numa:1 l3:1 core:72 pu:1'"},
      {"size=20185088", "size=33554432"},
      {"line_same_l3_ns = [0-9.]+", "line_same_l3_ns = 20"},
      {"send_cycles = [0-9.]+", "send_cycles = 20"},
  }));
  const ResolvedCase edited = bcast_on_copy(pattern, replacement);
  CHECK(validation_of(edited) == "not validated with this topology and these parameters");
  CHECK(edited.machine->calibration() == "estimated");
  CHECK_THAT(calibration_note(edited), Contains("is uncalibrated: no error is known"));
}

TEST_CASE("cases that lack an error for the same reason share a line") {
  const std::vector<ResolvedCase> cases = bcasts({{"bytes", "8,64,2M,4M"}});
  std::vector<const ResolvedCase*> pointers;
  pointers.reserve(cases.size());
  for (const ResolvedCase& resolved : cases) pointers.push_back(&resolved);
  const Texts lines = validation_notes(pointers);
  REQUIRE(lines.size() == 2);
  CHECK_THAT(lines[0], Contains(claim) && Contains("fitted rows of 2 to 24 ranks"));
  CHECK(lines[1] == "bcast with openmpi-4.1-ucx on xeon-6126: not validated for bytes 2M, 4M");
}

TEST_CASE("rows of another model, or on several nodes, leave no error in a machine") {
  need_simgrid();
  Machine machine = load_machine("xeon-6126");
  machine.set_observed_errors({});
  std::vector<Comparison> comparisons;
  for (const Options& changes : {Options{{"set", "line_same_l3_ns=1"}},
                                 Options{{"nodes", "2"}, {"placement", "node"}}, Options{}}) {
    comparisons.push_back({{bcasts(changes).front(), Measurement{.latency_us = 3}}, 2});
  }
  record_errors(machine, comparisons, /*held_back=*/true);
  REQUIRE(machine.observed_errors().size() == 1);
  CHECK(machine.observed_errors().front().error.rows == 1);
}

TEST_CASE("a machine that release 0.1.0 wrote opens whole, and is calibrated once it is scored") {
  const std::string path = SHMSIM_SOURCE_DIR "/tests/tools/measurements/machine-0.1.0.toml";
  const Machine old = parse_machine_file(format_machine_file(load_machine(path)), "again");
  CHECK(old.origin(*find_parameter("line_same_l3_ns")) == ParameterOrigin::fitted);
  CHECK(old.overheads("openmpi-4.1").at("send_cycles") == 180.5);
  REQUIRE(old.observed_errors().size() == 3);
  CHECK(old.observed_errors()[1].error.median_pct == 0.2);

  Options options{{"machine", path}, {"library", "openmpi-4.1"}, {"op", "bcast"}, {"ranks", "2"}};
  CHECK(validation_of(bcasts(options).front()) ==
        "not validated; the file's errors do not state their cases");

  const Machine scored = calibrate_from(imported_from("bytes,latency_us\n8,1\n8192,2\n"),
                                        scenario_of(options), {.rounds = 0}, registry())
                             .machine;
  CHECK(scored.model_digest("openmpi-4.1") == old.model_digest("openmpi-4.1"));
  const TemporaryDirectory directory;
  options["machine"] = directory.write("new.toml", format_machine_file(scored));
  options["algorithm"] = "auto";
  CHECK_THAT(validation_of(bcasts(options).front()), Contains("on 2 fitted rows of 2 ranks"));
}
