#include "shmsim/tools/calibrate/host_calibration.hpp"

#include <random>

#include <fmt/core.h>

#include "shmsim/tools/calibrate/unknowns.hpp"
#include "support/catch.hpp"
#include "support/options.hpp"
#include "support/skip.hpp"

using namespace shmsim;
using namespace shmsim::test;

TEST_CASE("a probe is repeated only until the host has left its cores in place once") {
  std::map<std::string, int> timings;
  const auto timer = [&](const Probe& probe, const Library& /*library*/) {
    return ProbeTime{.ns = 1, .cores_moved = ++timings[probe.name] < 3 && probe.name == "send"};
  };
  HostCalibration host_calibration(load_machine("synthetic:core:2 pu:1"),
                                   Library(registry(), "shmsim"), timer);
  host_calibration.take_pass();
  host_calibration.repeat_moved_probes();
  CHECK(timings["send"] == 3);
  CHECK(timings["post"] == 1);
}

TEST_CASE("probing a simulated machine of 128 cores recovers its parameters") {
  need_no_sanitizers();
  const Machine blank("blank", load_machine("epyc-7h12").topology_text());
  const Library library(registry(), "shmsim");
  Unknowns unknowns({blank}, {&library});
  // This machine has neither SMT nor efficiency cores.
  unknowns.pin([](const Unknown& unknown) {
    return unknown.key == "relative_ipc" || unknown.key.ends_with("_speed");
  });

  // Each true value is 20% to 50% above or below the default from which the calibration starts.
  Values truth = unknowns.base_values();
  std::mt19937 random(1);
  for (std::size_t index = 0; index < truth.size(); ++index) {
    const double factor = 1.2 + static_cast<double>(random() % 31) / 100;
    const bool higher = random() % 2 == 0 && truth[index] * factor <= unknowns[index].max;
    truth[index] *= higher ? factor : 1 / factor;
  }
  const CandidateModel real = unknowns.candidate(truth);
  HostCalibration host_calibration(blank, library, [&](const Probe& probe, const Library& ours) {
    return ProbeTime{time_simulated(probe, real.tuned(ours), blank.topology(), real.parameters)};
  });
  host_calibration.take_pass();
  const Calibration found = host_calibration.solve({});
  INFO(found.summary);

  std::size_t constrained = 0;
  std::size_t recovered = 0;
  for (std::size_t index = 0; index < truth.size(); ++index) {
    const Unknown& unknown = unknowns[index];
    const ParameterField* field = find_parameter(unknown.key);
    const double value = field != nullptr ? found.machine.value(*field)
                                          : found.machine.overheads("shmsim")[unknown.key];
    UNSCOPED_INFO(fmt::format("{}: {:.4g} for {:.4g}", unknown.key, value, truth[index]));
    if (field != nullptr ? found.machine.origin(*field) == ParameterOrigin::assumed : value == 0)
      continue;
    ++constrained;
    if (value == Approx(truth[index]).epsilon(0.1)) ++recovered;
  }
  CHECK(constrained >= truth.size() * 5 / 6);
  CHECK(recovered >= truth.size() * 3 / 4);

  for (std::size_t index = 0; index < truth.size(); ++index) {
    const ParameterField* field = find_parameter(unknowns[index].key);
    if (field == nullptr || found.machine.origin(*field) != ParameterOrigin::measured) continue;
    CAPTURE(field->name);
    CHECK(found.machine.value(*field) == Approx(truth[index]).epsilon(0.1));
  }
  CHECK(found.machine.origin(*find_parameter("line_cross_socket_ns")) == ParameterOrigin::measured);
  CHECK(found.machine.origin(*find_parameter("line_same_core_ns")) ==
        ParameterOrigin::assumed);  // No SMT.
}

TEST_CASE("every probe of this host takes some time, natively and simulated") {
  const Machine host = load_machine("host");
  const Library library(registry(), "shmsim", {{"cma", "off"}});
  for (const Probe& probe : probes_for(host.topology(), /*cma=*/false)) {
    CAPTURE(probe.name);
    CHECK(time_native(probe, library, host.topology()).ns > 0);
    CHECK(time_simulated(probe, library, host.topology(), host.parameters()) > 0);
  }
}

TEST_CASE("probes stay on the cores that a machine has, and use no collective between ranks") {
  const Machine machine = load_machine(GENERATE("synthetic:core:1 pu:1", "synthetic:core:1 pu:2",
                                                "synthetic:pack:3 core:1 pu:1", "xeon-e5-2690"));
  const Library library(registry(), "shmsim");
  for (const Probe& probe : probes_for(machine.topology(), /*cma=*/true)) {
    CAPTURE(machine.name(), probe.name);
    CHECK(time_simulated(probe, library, machine.topology(), machine.parameters()) > 0);
    const auto* benchmark = std::get_if<Benchmark>(&probe.task);
    CHECK_FALSE(
        (benchmark != nullptr && benchmark->op->collective() && probe.placement.size() > 1));
  }
}
