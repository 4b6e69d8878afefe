#include "shmsim/tools/calibrate/overhead_calibration.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/statistics.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/scenarios/benchmarks/launch.hpp"
#include "shmsim/tools/calibrate/probe_times.hpp"

namespace shmsim {
namespace {

constexpr std::chrono::microseconds probe_budget{10'000};
const FitPlan plan_for_overheads{.rounds = 6, .is_exhaustive = true, .closing_steps = 2};
/// A rendezvous runs next to a system call. Where the kernel guards against speculation, that
/// leaves the library's code many times slower than the profile has it.
constexpr double deviation_of_rendezvous = 2;
/// One build of a library has a scalar loop for reductions, and another a vectorised one.
constexpr double deviation_of_element = 2;
/// A quicker turn of a wait has made no system call, and counts as part of a receive.
constexpr double least_slow_turn_ns = 200;
constexpr std::string_view turn_key = "turn_cycles";

ResolvedCase pair_of(const RealMpi& mpi, const Registry& registry) {
  Scenario scenario;
  mpi.adopt(scenario);
  scenario.set_option("op", {"pingpong"});
  scenario.set_numbers("ranks", {2});
  scenario.set_numbers("bytes", {8});
  Resolver resolver(registry, Backend::native);
  ResolvedCase pair = mpi.resolve(scenario, resolver).front();
  if (oversubscribed(*pair.placement))
    throw RunError("probing a library's messages takes two cores");
  return pair;
}

std::vector<Probe> library_probes(const Placement& two) {
  std::vector<Probe> probes;
  probes.reserve(message_probe_names.size());
  for (std::size_t step = 0; step < message_probe_names.size(); ++step) {
    probes.push_back(
        {std::string(message_probe_names[step]), two, static_cast<MessageProbe>(step)});
  }
  for (const std::size_t bytes : {std::size_t{64}, 4 * kib, 64 * kib}) {
    probes.push_back({"reduction of " + format_size(bytes), {two.front()}, ReductionProbe{bytes}});
  }
  for (std::size_t bytes = 8; bytes <= 512 * kib; bytes *= 4) {
    probes.push_back({"ping-pong of " + format_size(bytes), two,
                      Benchmark{.op = find_op("pingpong"), .bytes = bytes}});
  }
  for (const std::size_t bytes : {std::size_t{8}, kib, 16 * kib, 64 * kib}) {
    probes.push_back({"stream of " + format_size(bytes), two,
                      Benchmark{.op = find_op("bandwidth"), .bytes = bytes}});
  }
  return probes;
}

ResolvedCase case_of(const Probe& probe, ResolvedCase pair) {
  pair.asked.benchmark = std::get<Benchmark>(probe.task);
  return pair;
}

/// The quantity that the probe's simulation gives. The driver's time for a call includes one
/// reading of the clock, which only a benchmark's does too.
double nanoseconds_of(const Probe& probe, const DriverTiming& timing, double reading_ns) {
  if (const auto* benchmark = std::get_if<Benchmark>(&probe.task)) {
    return 1000 * with_times(*benchmark, 2, timing.call_us).latency_us;
  }
  const double ns = std::max(1000 * std::ranges::max(timing.call_us) - reading_ns, 1.0);
  return std::holds_alternative<MessageProbe>(probe.task) ? ns / messages_in_probe : ns;
}

}  // namespace

OverheadCalibration::OverheadCalibration(const RealMpi& mpi, const Registry& registry)
    : mpi_(mpi),
      pair_(pair_of(mpi, registry)),
      probes_(library_probes(*pair_.placement)),
      times_(probes_.size()) {}

std::string OverheadCalibration::driver_case(const Probe& probe) const {
  if (const auto* step = std::get_if<MessageProbe>(&probe.task)) {
    return driver_probe(name_of(*step, message_probe_names), sizeof(std::uint64_t), probe_budget);
  }
  if (const auto* reduction = std::get_if<ReductionProbe>(&probe.task)) {
    return driver_probe("reduce_local", reduction->bytes, probe_budget);
  }
  return driver_case_of(case_of(probe, pair_), probe_budget);
}

void OverheadCalibration::take_pass() {
  std::vector<std::string> cases;
  cases.reserve(probes_.size());
  for (const Probe& probe : probes_) cases.push_back(driver_case(probe));
  cases.push_back(driver_probe("receive_polled", sizeof(std::uint64_t), probe_budget));
  cases.push_back(driver_probe("nothing", 0, probe_budget));
  std::vector<DriverTiming> timings(cases.size());
  const DriverJob job{.ranks = affinities_of(pair_.machine->topology(), *pair_.placement)};
  mpi_.driver().time(job, cases, [&](std::size_t index, DriverTiming timing) {
    if (!timing.failure.empty()) throw RunError("a probe failed: {}", timing.failure);
    if (!timing.pin_failure.empty())
      throw RunError("probes need pinned ranks: {}", timing.pin_failure);
    timings[index] = std::move(timing);
  });
  const double reading_ns = 1000 * timings.back().call_us.front();
  // The wait takes a turn for each message, and one for the signal that follows them.
  const double waited_us = timings[static_cast<std::size_t>(MessageProbe::receive)].call_us.back();
  const double polled_us = timings[probes_.size()].call_us.back();
  turns_ns_.push_back(1000 * (waited_us - polled_us) / (messages_in_probe + 1));
  for (std::size_t index = 0; index < probes_.size(); ++index) {
    times_[index].push_back(
        {nanoseconds_of(probes_[index], timings[index], reading_ns), timings[index].cores_moved});
  }
}

DataPoint OverheadCalibration::data_point(std::size_t index, const Machine& machine,
                                          const ResolvedCase& pair) const {
  const Probe& probe = probes_[index];
  const double measured_us = median(comparable_ns(times_[index])) / 1000;
  if (std::holds_alternative<Benchmark>(probe.task)) {
    return data_point_of(case_of(probe, pair), probe.name, measured_us, 1);
  }
  const auto simulate = [&](const CandidateModel& candidate, Precision /*precision*/) {
    return single_time(time_simulated(probe, candidate.tuned(*pair.library), machine.topology(),
                                      candidate.parameters));
  };
  return {.name = probe.name,
          .measured_us = measured_us,
          .features = {"probes", {probe.name}},
          .predict = simulate,
          .library = pair_.library->name()};
}

void OverheadCalibration::solve(Calibration& calibration, const Controls& controls,
                                const OnProgress& on_progress) const {
  Machine host = mpi_.configured(calibration.machine);
  Library library = *pair_.library;
  if (const double turn_ns = median(turns_ns_); turn_ns >= least_slow_turn_ns) {
    const MachineParameters& core = host.parameters();
    const double cycles = rounded_for_display(turn_ns * core.clock_ghz * core.relative_ipc);
    library.change(turn_key, cycles);
    host.set_overhead(library.name(), std::string(turn_key), cycles);
  }
  ResolvedCase pair = pair_;
  pair.library = std::make_shared<const Library>(std::move(library));
  std::vector<DataPoint> data;
  data.reserve(probes_.size());
  for (std::size_t index = 0; index < probes_.size(); ++index)
    data.push_back(data_point(index, host, pair));

  Unknowns unknowns({host}, {pair.library.get()});
  unknowns.pin([](const Unknown& unknown) { return unknown.machine || unknown.key == turn_key; });
  unknowns.set_deviation("rendezvous_cycles", deviation_of_rendezvous);
  unknowns.set_deviation("element_cycles", deviation_of_element);
  const Fit found = fit(unknowns, data, plan_for_overheads, {}, controls, on_progress);
  require_predictions(data, found);

  Origins origins(unknowns.size());
  for (std::size_t index = 0; index < origins.size(); ++index) {
    if (found.constrained[index]) origins[index] = ParameterOrigin::fitted;
  }
  calibration.machine = unknowns.machine(found.values, origins);
  calibration.summary +=
      fmt::format("\n{}\n{}\nTo predict it on this machine, give --library {}\n",
                  mpi_.identity().name, format_probes(data, found), mpi_.identity().profile);
}

}  // namespace shmsim
