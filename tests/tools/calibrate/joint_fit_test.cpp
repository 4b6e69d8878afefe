// Fits of several machines together, and what a fit makes of its slopes.
#include "shmsim/base/statistics.hpp"
#include "shmsim/models/machine/machine_file.hpp"
#include "shmsim/tools/calibrate/from_results.hpp"
#include "shmsim/tools/report/report.hpp"
#include "support/catch.hpp"
#include "support/options.hpp"
#include "support/refusal.hpp"

using namespace shmsim;
using namespace shmsim::test;
using Catch::Contains;

namespace {

const std::string parent = "xeon-6126";
const std::string child = "child";

double parameter_of(const Machine& machine, std::string_view name) {
  return machine.value(*find_parameter(name));
}

double preset_value(const std::string& preset, std::string_view name) {
  return parameter_of(load_machine(preset), name);
}

const Machine& named(const FittedModel& model, const std::string& name) {
  return *std::ranges::find(model.machines, name, &Machine::name);
}

std::string simulated_csv(const Options& options, const Texts& settings) {
  Scenario scenario = scenario_of(options);
  scenario.set_option("set", settings);
  Resolver resolver(registry(), Backend::simulated);
  return report_of(sweep(resolver.resolve(scenario), scenario.controls()), Format::csv).output;
}

/// Two machines, of which the second is derived from the first. Only the first has rows between
/// sockets, where it is 1.5 times as slow as its preset. Both send in 400 cycles with ob1.
struct TwoMachines {
  TwoMachines() {
    Machine unmeasured = load_machine(parent);
    unmeasured.derive_from(load_machine(parent));
    const std::string parent_file = directory.write("parent.toml", format_machine_file(unmeasured));
    const std::string file = directory.write("child.toml", fmt::format(R"(
      version = 2
      name = "{}"
      relative = "{}"
      topology.synthetic = "pack:2 numa:1 l3:1 core:4 pu:1")",
                                                                       child, parent));
    options = scenario_of({{"machine", parent_file + ',' + file}});
    derived_ns = parameter_of(load_machine(file), "line_cross_socket_ns");
    Options cases{{"machine", parent_file}, {"library", "openmpi-4.1"},
                  {"op", "barrier"},        {"algorithm", "bruck,linear,double_ring"},
                  {"ranks", "2,3,4"},       {"placement", "core,socket"}};
    const double slow_ns = 1.5 * preset_value(parent, "line_cross_socket_ns");
    std::string text =
        simulated_csv(cases, {"send_cycles=400", fmt::format("line_cross_socket_ns={}", slow_ns)});
    cases["machine"] = file;
    cases["library"] = "openmpi-5.0";
    cases["placement"] = "core";
    text += simulated_csv(cases, {"send_cycles=400"});
    rows = imported_from(text);
  }

  FittedModel fitted(FitOptions fitting) const {
    fitting.several_machines = true;
    if (fitting.fit.empty()) fitting.fit = {"line_cross_socket_ns", "send_cycles"};
    return calibrate_from(rows, options, fitting, registry());
  }

  TemporaryDirectory directory;
  Scenario options;
  ImportedResults rows;
  double derived_ns = 0;
};

std::vector<double> errors_pct(const FittedModel& model, LeftOut left_out) {
  std::vector<double> errors;
  for (const Comparison& row : comparisons_of(model.residuals, left_out)) {
    errors.push_back(std::abs(*row.error_pct()));
  }
  return errors;
}

}  // namespace

TEST_CASE("machines share their libraries' overheads, and follow their relative without rows") {
  const TwoMachines two;
  const FittedModel model = two.fitted({.overheads = OverheadStore::profiles});
  INFO(model.summary);
  CHECK(model.overheads.at("ob1").at("send_cycles") == Approx(400).epsilon(0.05));
  CHECK(named(model, parent).overheads().empty());
  CHECK(parameter_of(named(model, parent), "line_cross_socket_ns") ==
        Approx(1.5 * preset_value(parent, "line_cross_socket_ns")).epsilon(0.05));

  const Machine& follower = named(model, child);
  CHECK(parameter_of(follower, "line_cross_socket_ns") ==
        Approx(1.5 * two.derived_ns).epsilon(0.05));
  CHECK(follower.origin(*find_parameter("line_cross_socket_ns")) == ParameterOrigin::estimated);
  CHECK(follower.calibrated());
}

TEST_CASE("each machine of a user's fit gets the overheads of every library") {
  const FittedModel model = TwoMachines().fitted({});
  for (const Machine& machine : model.machines) {
    for (const std::string library : {"openmpi-4.1", "openmpi-5.0"}) {
      CHECK(machine.overheads(library).at("send_cycles") == Approx(400).epsilon(0.05));
    }
  }
}

TEST_CASE("a fit resumes with the slopes of an earlier one, and adds those of a new unknown") {
  const TwoMachines two;
  const FittedModel first = two.fitted({});
  CHECK(first.slopes.size() < two.rows.rows.size());
  const std::vector<Slopes> kept =
      read_slopes(two.directory.write("s", format_slopes(first.slopes)));
  const FittedModel second =
      two.fitted({.rounds = 1,
                  .fit = {"line_cross_socket_ns", "send_cycles", "line_same_l3_ns"},
                  .start = first.machines,
                  .slopes = kept});
  REQUIRE(second.slopes.size() == first.slopes.size());
  for (std::size_t index = 0; index < kept.size(); ++index) {
    const Secants& secants = second.slopes[index].secants;
    CHECK(secants.at("send_cycles").value == kept[index].secants.at("send_cycles").value);
    CHECK(secants.contains("line_same_l3_ns"));
  }
  CHECK(median(errors_pct(second, LeftOut::nothing)) < 2);
}

TEST_CASE("cross-validation leaves out series and machines, and shows what a pinned value costs") {
  const TwoMachines two;
  const FittedModel model = two.fitted({.cross_validate = true, .trials = {{"send_cycles", 40}}});
  INFO(model.summary);
  CHECK(errors_pct(model, LeftOut::op).empty());  // There is only one.
  CHECK(errors_pct(model, LeftOut::ranks).size() == two.rows.rows.size());
  CHECK(median(errors_pct(model, LeftOut::ranks)) < 2);
  CHECK(median(errors_pct(model, LeftOut::algorithm)) < 2);
  CHECK(errors_pct(model, LeftOut::machine).size() == 9);
  CHECK(median(errors_pct(model, LeftOut::machine)) < 3);
  CHECK(pooled_errors_of(model.residuals)[Evidence::relative].rows == 9);
  // Nine rows are too few for a range of the machine's own.
  CHECK(std::ranges::none_of(named(model, child).observed_errors(), &ObservedError::held_back));

  const std::string_view name = "send_cycles=40";
  const std::size_t line = model.summary.find(name);
  REQUIRE(line != std::string::npos);
  CHECK(std::stod(model.summary.substr(line + name.size())) > 10);
}

TEST_CASE("a library that is left out loses what its rows had taught") {
  Options cases{{"machine", parent}, {"op", "pingpong,barrier"}, {"ranks", "2"}, {"bytes", "8"}};
  std::string text;
  for (const auto& [library, cycles] :
       {std::pair("openmpi-4.1", 2500), std::pair("mpich-4", 200)}) {
    cases["library"] = library;
    text += simulated_csv(cases, {fmt::format("send_cycles={}", cycles)});
  }
  const FitOptions fitting{.fit = {"send_cycles"}, .advise = false, .cross_validate = true};
  const FittedModel model = calibrate_from(imported_from(text), {}, fitting, registry());
  INFO(model.summary);
  CHECK(std::ranges::max(errors_pct(model, LeftOut::nothing)) < 3);
  CHECK(std::ranges::max(errors_pct(model, LeftOut::library)) > 40);
}

TEST_CASE("the extremes of a row count only if they were measured and lie around its mean") {
  const auto extremes = [](const std::string& time_column, const std::string& times) {
    return observe(
               fmt::format("op,ranks,bytes,{},min_us,max_us\nbcast,2,8,{}\n", time_column, times))
        .rows.front()
        .extremes;
  };
  CHECK(extremes("latency_us", "2,1,3").value().max_us == 3);
  CHECK_FALSE(extremes("measured_us", "2,1,3"));
  CHECK_FALSE(extremes("latency_us", "2,,"));
  CHECK_FALSE(extremes("latency_us", "2,3,4"));
}

TEST_CASE("a fit of several machines refuses what it cannot use") {
  const TwoMachines two;
  const auto refusal = [&](const FitOptions& fitting) {
    return refusal_of([&] { two.fitted(fitting); });
  };
  CHECK_THAT(refusal_of([&] { calibrate_from(two.rows, two.options, {}, registry()); }),
             Contains("--into"));
  CHECK_THAT(refusal({.start = {load_machine("epyc-7h12")}}), Contains("not one of the machines"));
  CHECK_THAT(refusal({.trials = {{"wake_ns", 1}}}), Contains("wake_ns is not fitted"));
  CHECK_THAT(refusal({.trials = {{"send_cycles", -1}}}), Contains("must be from 0"));
  CHECK_THAT(refusal_of([&] { read_slopes(two.directory.write("slopes", "[1]")); }),
             Contains("does not hold slopes"));
}
