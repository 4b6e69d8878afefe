#include "shmsim/tools/calibrate/probes/probe.hpp"

#include <cstring>

#include "shmsim/native/stable_launch.hpp"
#include "shmsim/scenarios/benchmarks/launch.hpp"
#include "shmsim/sim/simulation.hpp"
#include "shmsim/tools/calibrate/probes/copies.hpp"
#include "shmsim/tools/calibrate/probes/lines.hpp"
#include "shmsim/tools/calibrate/probes/messages.hpp"

namespace shmsim {
namespace {

constexpr int native_trials = 31;
constexpr int simulated_trials = 3;
/// A native copy probe takes fewer trials if a rank would otherwise move more than this.
constexpr std::size_t native_budget_bytes = 128 * mib;

std::string pack(double ns) {
  return {reinterpret_cast<const char*>(&ns), sizeof ns};
}

/// The mean over the ranks that were timed. The others report 0.
double mean_of(const std::vector<std::string>& reports) {
  double sum = 0;
  int count = 0;
  for (const std::string& report : reports) {
    double ns = 0;
    std::memcpy(&ns, report.data(), sizeof ns);
    sum += ns;
    count += ns != 0 ? 1 : 0;
  }
  return sum / std::max(count, 1);
}

template <Transport T>
std::string run_primitive(T& transport, const Probe& probe, int trials) {
  ProbeContext context(transport);
  if (const auto* lines = std::get_if<LineProbe>(&probe.task)) {
    return pack(LineProber(context, trials).run(*lines));
  }
  const auto& copies = std::get<CopyProbe>(probe.task);
  const auto affordable = static_cast<int>(native_budget_bytes / copies.bytes);
  return pack(CopyProber(context, copies).run(std::clamp(affordable, simulated_trials, trials)));
}

RankBody body_of(const Probe& probe, int trials, Content content) {
  return [&probe, trials, content](Comm& comm) {
    if (const auto* reduction = std::get_if<ReductionProbe>(&probe.task)) {
      return pack(time_reduction(comm, *reduction, trials, content));
    }
    const auto* step = std::get_if<MessageProbe>(&probe.task);
    return pack(step != nullptr
                    ? time_step(comm, *step, trials)
                    : time_benchmark(comm, std::get<Benchmark>(probe.task), trials, content));
  };
}

}  // namespace

double time_simulated(const Probe& probe, const Library& library, const Topology& topology,
                      const MachineParameters& parameters) {
  if (!probe.is_primitive()) {
    return mean_of(run_simulated(library, topology, parameters, probe.placement,
                                 body_of(probe, simulated_trials, Content::timing_only)));
  }
  std::vector<std::string> reports(probe.placement.size());
  sim::run(topology, parameters, probe.placement, [&](sim::Transport& transport) {
    reports[transport.rank()] = run_primitive(transport, probe, simulated_trials);
  });
  return mean_of(reports);
}

ProbeTime time_native(const Probe& probe, const Library& library, const Topology& host) {
  const std::vector<native::Affinity> affinities = affinities_of(host, probe.placement);
  const auto primitive = [&](native::Transport& transport) {
    return run_primitive(transport, probe, native_trials);
  };
  const native::LaunchResult outcome =
      probe.is_primitive()
          ? native::launch_until_stable(affinities, primitive)
          : run_native(library, affinities, body_of(probe, native_trials, Content::real),
                       native::launch_until_stable);
  return {mean_of(outcome.reports), outcome.cores_moved};
}

}  // namespace shmsim
