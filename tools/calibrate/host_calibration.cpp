#include "shmsim/tools/calibrate/host_calibration.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <limits>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/statistics.hpp"
#include "shmsim/native/doctor.hpp"
#include "shmsim/tools/calibrate/advice.hpp"
#include "shmsim/tools/calibrate/probe_times.hpp"

namespace shmsim {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int max_passes = 7;
constexpr std::chrono::seconds time_for_passes{15};
constexpr std::chrono::seconds time_for_moved_probes{10};
constexpr int rounds = 9;
constexpr int closing_steps = 2;
/// A parameter counts as measured only if it makes up at least this share of some primitive probe.
constexpr double dominant_share = 0.6;
/// A parameter does not count as measured if its part of any probe's remaining error exceeds this.
constexpr double max_share_of_error = 0.05;
/// The host counts as busy if the median probe's relative interquartile range over the passes
/// exceeds this.
constexpr double max_quiet_spread = 0.15;

/// An addition of two registers takes one cycle on every processor that shmsim runs on.
double measure_clock_ghz() {
  constexpr int additions = 1 << 18;
  double fastest_ghz = 0;
  for (int trial = 0; trial < 100; ++trial) {
    std::uint64_t sum = 1;
    const Clock::time_point start = Clock::now();
#pragma GCC unroll 16
    for (int left = additions; left > 0; --left) {
      sum += sum;
      asm volatile("" : "+r"(sum));
    }
    fastest_ghz = std::max(fastest_ghz, additions / in_nanoseconds(Clock::now() - start));
  }
  return std::round(fastest_ghz * 100) / 100;
}

/// Returns 0 unless aliasing at least doubles the time of a copy.
double measure_aliased_copy_ps_per_byte() {
  constexpr std::size_t bytes = 8 * page_bytes;
  std::vector<std::byte> memory(3 * bytes);
  const auto fastest_ps_per_byte = [&](std::size_t ahead) {
    // A call through this pointer reaches the C library, as an MPI library's does.
    auto* volatile const copy = &std::memcpy;
    double fastest_ns = std::numeric_limits<double>::infinity();
    for (int trial = 0; trial < 100; ++trial) {
      const Clock::time_point start = Clock::now();
      copy(&memory[bytes + ahead], memory.data(), bytes);
      fastest_ns = std::min(fastest_ns, in_nanoseconds(Clock::now() - start));
    }
    return 1000 * fastest_ns / bytes;
  };
  const double plain = fastest_ps_per_byte(0);
  const double aliased = fastest_ps_per_byte(16);
  return aliased < 2 * plain ? 0 : std::round(aliased - plain);
}

Features features_of(const Probe& probe) {
  const auto* copies = std::get_if<CopyProbe>(&probe.task);
  return {"probes",
          {probe.name},
          {4.0 * static_cast<double>(probe.task.index()),
           static_cast<double>(distance(probe.placement.front(), probe.placement.back())),
           copies != nullptr ? static_cast<double>(copies->access) : 0}};
}

Origins origins_of(const Fit& found, const std::vector<Probe>& probes) {
  const std::vector<double> left = deviations(found.equations, found.values.size());
  Origins origins(left.size());
  for (std::size_t unknown = 0; unknown < origins.size(); ++unknown) {
    if (!found.constrained[unknown]) continue;
    bool dominates = false;
    bool is_doubtful = left[unknown] > determined_deviation;
    for (std::size_t probe = 0; probe < probes.size(); ++probe) {
      const Equation& equation = found.equations[probe];
      const double share = equation.shares[unknown];
      dominates |= probes[probe].is_primitive() && share >= dominant_share;
      is_doubtful |= std::abs(share * equation.log_error) > max_share_of_error;
    }
    origins[unknown] =
        dominates && !is_doubtful ? ParameterOrigin::measured : ParameterOrigin::fitted;
  }
  return origins;
}

}  // namespace

HostCalibration::HostCalibration(Machine base, Library library, Timer timer)
    : base_(std::move(base)),
      library_(std::move(library)),
      timer_(std::move(timer)),
      probes_(probes_for(base_.topology(), library_.messaging().cma)),
      times_(probes_.size()) {}

HostCalibration HostCalibration::of_host(const Registry& registry, const RealMpi* mpi) {
  Library library(registry, profile_names().front());
  const native::Diagnosis diagnosis = native::diagnose(library.messaging(), 2);
  if (!diagnosis.pin_failure.empty()) {
    throw RunError("probes need pinned ranks: {}", diagnosis.pin_failure);
  }
  if (!diagnosis.cma_refusal.empty()) library.change("cma", 0);

  Machine host = load_machine("host");
  host.set(clock_field(), measure_clock_ghz(), ParameterOrigin::measured);
  host.set(*find_parameter("aliased_copy_ps_per_byte"), measure_aliased_copy_ps_per_byte(),
           ParameterOrigin::measured);
  const auto timer = [topology = host.topology()](const Probe& probe, const Library& ours) {
    return time_native(probe, ours, topology);
  };
  HostCalibration host_calibration(host, std::move(library), timer);
  if (!diagnosis.cma_refusal.empty()) {
    host_calibration.notes_.push_back("CMA was not probed: " + diagnosis.cma_refusal);
  }
  if (host.topology().cores.size() == 1) {
    host_calibration.notes_.emplace_back(
        "only one core is usable, so nothing between cores was probed");
  }
  if (mpi != nullptr) host_calibration.overheads_.emplace(*mpi, registry);
  return host_calibration;
}

void HostCalibration::take_pass() {
  for (std::size_t probe = 0; probe < probes_.size(); ++probe) {
    times_[probe].push_back(timer_(probes_[probe], library_));
  }
  if (overheads_) overheads_->take_pass();
}

void HostCalibration::repeat_moved_probes() {
  const Clock::time_point deadline = Clock::now() + time_for_moved_probes;
  for (std::size_t probe = 0; probe < probes_.size(); ++probe) {
    while (std::ranges::all_of(times_[probe], &ProbeTime::cores_moved) && Clock::now() < deadline) {
      times_[probe].push_back(timer_(probes_[probe], library_));
    }
  }
}

Calibration HostCalibration::solve(const Controls& controls, const OnProgress& on_progress) const {
  std::vector<DataPoint> data;
  std::vector<double> spreads;
  for (std::size_t index = 0; index < probes_.size(); ++index) {
    const Probe& probe = probes_[index];
    const std::vector<double> times = comparable_ns(times_[index]);
    const double measured = median(times);
    if (measured <= 0) throw RunError("the clock is too coarse for the probe '{}'", probe.name);
    spreads.push_back((quantile(times, 0.75) - quantile(times, 0.25)) / measured);
    const auto simulate = [&](const CandidateModel& candidate, Precision /*precision*/) {
      return single_time(
          time_simulated(probe, candidate.tuned(library_), base_.topology(), candidate.parameters));
    };
    data.push_back({.name = probe.name,
                    .measured_us = measured / 1000,
                    .features = features_of(probe),
                    .predict = simulate,
                    .library = library_.name()});
  }

  Unknowns unknowns({base_}, {&library_});
  // The probes of one library cannot tell its overheads from the speed of the core.
  unknowns.pin([](const Unknown& unknown) { return unknown.key == "relative_ipc"; });
  const FitPlan plan{.rounds = rounds, .is_exhaustive = true, .closing_steps = closing_steps};
  const Fit found = fit(unknowns, data, plan, {}, controls, on_progress);
  require_predictions(data, found);

  Calibration calibration{unknowns.machine(found.values, origins_of(found, probes_)),
                          format_probes(data, found), notes_};
  calibration.summary += fmt::format("\n{}\nParameters: {}\n", summary(base_.topology()),
                                     calibration.machine.origins_summary());
  if (median(spreads) > max_quiet_spread) {
    calibration.notes.push_back(fmt::format(
        "the probes varied by {:.0f}% from pass to pass; calibrate again when the host is idle",
        100 * median(spreads)));
  }
  if (overheads_) overheads_->solve(calibration, controls, on_progress);
  return calibration;
}

Calibration calibrate_host(const Registry& registry, const Controls& controls,
                           const OnProgress& on_progress, const RealMpi* mpi) {
  HostCalibration host_calibration = HostCalibration::of_host(registry, mpi);
  const Clock::time_point start = Clock::now();
  for (int passes = 1; passes <= max_passes; ++passes) {
    host_calibration.take_pass();
    if ((Clock::now() - start) * (passes + 1) / passes > time_for_passes) break;
  }
  host_calibration.repeat_moved_probes();
  return host_calibration.solve(controls, on_progress);
}

}  // namespace shmsim
