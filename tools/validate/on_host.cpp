#include "shmsim/tools/validate/on_host.hpp"

#include <algorithm>
#include <utility>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/statistics.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"
#include "shmsim/tools/calibrate/host_calibration.hpp"
#include "shmsim/tools/report/columns.hpp"

namespace shmsim {
namespace {

constexpr std::size_t max_standard_ranks = 8;
constexpr std::size_t least_standard_bytes = 8;
constexpr double max_quiet_spread_pct = 25;

/// The basic operations, except those that create communicators. Their time is mostly the library's
/// own work, which no probe measures. The same holds for a real library's one-sided operations.
std::vector<std::string> standard_ops(const Scenario& scenario, const RealMpi* mpi) {
  const bool only_collectives =
      mpi != nullptr && scenario.items("library").front() != mpi->identity().profile;
  std::vector<std::string> names;
  for (const Op* op : all_ops()) {
    if (!op->is_basic() || op->creates_communicators() || (mpi != nullptr && op->is_one_sided()))
      continue;
    if (op->collective() || !only_collectives) names.emplace_back(op->name());
  }
  return names;
}

std::vector<ResolvedCase> native_cases(Scenario scenario, const Topology& host,
                                       const Registry& registry, const RealMpi* mpi) {
  const bool standard = !scenario.given("op");
  const bool standard_sizes = standard && !scenario.given("bytes");
  if (standard) scenario.set_option("op", standard_ops(scenario, mpi));
  if (standard_sizes)
    scenario.set_numbers("bytes", {least_standard_bytes, 512, 4 * kib, 64 * kib, mib, 4 * mib});
  if (standard && !scenario.given("ranks") && host.cores.size() > 2) {
    scenario.set_numbers("ranks", {2, std::min(host.cores.size(), max_standard_ranks)});
  }
  for (const InputValue& ranks : scenario.values("ranks")) {
    if (ranks.number <= host.cores.size()) continue;
    throw InputError("--ranks: a run of {} ranks on this host's {} core(s) cannot be scored",
                     ranks.number, host.cores.size());
  }

  std::vector<ResolvedCase> cases;
  Resolver resolver(registry, Backend::native);
  for (ResolvedCase& resolved :
       mpi != nullptr ? mpi->resolve(scenario, resolver) : resolver.resolve(scenario)) {
    if (oversubscribed(*resolved.placement)) {
      throw InputError("--placement: {} puts two ranks on one thread, which cannot be scored",
                       resolved.asked.placement.text);
    }
    Benchmark& benchmark = resolved.asked.benchmark;
    const bool sizeless = standard_sizes && !benchmark.op->has_size();
    if (sizeless && std::exchange(benchmark.bytes, 0) != least_standard_bytes) continue;
    cases.push_back(std::move(resolved));
  }
  return cases;
}

/// The reason why the run cannot be scored. Empty if it can.
std::string why_unscorable(const Result& run) {
  if (!run.measurement) return run.failure;
  if (run.measurement->oversubscribed) return "its ranks had to share hardware threads";
  return run.measurement->pin_failure;
}

/// The runs of one case.
struct Runs {
  std::vector<Result> results;

  std::vector<double> latencies_us() const {
    std::vector<double> latencies;
    latencies.reserve(results.size());
    for (const Result& run : results) latencies.push_back(run.measurement->latency_us);
    return latencies;
  }

  Observation observation(const std::string& machine) const {
    Case asked = results.front().resolved.asked;
    asked.machine.text = machine;
    if (!results.front().measurement->cma_refusal.empty()) {
      asked.settings.push_back({"cma=off", asked.machine.source});
    }
    if (results.front().measurement->real_library.empty() &&
        results.front().resolved.library->profile().prefers_xpmem()) {
      asked.settings.push_back({"xpmem=off", asked.machine.source});
    }
    return {asked, median(latencies_us()), identify(results.front())};
  }

  std::optional<double> spread_pct() const {
    if (results.size() < 2) return std::nullopt;
    const auto [fastest, slowest] = std::ranges::minmax(latencies_us());
    return 100 * (slowest - fastest) / median(latencies_us());
  }
};

/// Drops the runs in which the host had moved its virtual cores, and then the cases that have no
/// run left. Returns the number of those cases.
std::size_t drop_moved(std::vector<Runs>& all_runs) {
  for (Runs& runs : all_runs) {
    std::erase_if(runs.results, [](const Result& run) { return run.measurement->cores_moved; });
  }
  return std::erase_if(all_runs, [](const Runs& runs) { return runs.results.empty(); });
}

void drop_unscorable(std::vector<Runs>& all_runs, std::vector<std::string>& failures) {
  std::erase_if(all_runs, [&](const Runs& runs) {
    for (const Result& run : runs.results) {
      if (why_unscorable(run).empty()) continue;
      failures.push_back(fmt::format("{}: {}", identify(run), why_unscorable(run)));
      return true;
    }
    return false;
  });
  if (all_runs.empty()) throw RunError("no run could be scored; {}", failures.front());
}

}  // namespace

std::optional<Machine> given_machine(const Scenario& scenario, const Topology& host) {
  const std::vector<std::string> names = scenario.items("machine");
  if (names.size() > 1) throw InputError("--machine takes one value here, not a list");
  if (lower_case(names.front()) == "host") return std::nullopt;
  const InputValue name = scenario.values("machine").front();
  Machine machine =
      blaming(name.source->origin, [&] { return load_machine(name.text, name.source->directory); });
  if (!have_same_shape(machine.topology(), host)) {
    throw InputError(
        "{} ({}) is not this host ({}); give --machine host, or --against with results from there",
        name.text, summary(machine.topology()), summary(host));
  }
  return machine;
}

HostValidation validate_on_host(Scenario scenario, int runs, const Registry& registry,
                                const OnProgress& on_progress, const RealMpi* mpi) {
  if (mpi != nullptr) mpi->adopt(scenario);
  const Topology host = parse_topology(describe_host());
  std::optional<Machine> given = given_machine(scenario, host);
  if (given && mpi != nullptr) given = mpi->configured(*given);
  const std::string name = scenario.items("machine").front();
  Controls controls = scenario.controls();
  const std::vector<ResolvedCase> cases = native_cases(std::move(scenario), host, registry, mpi);
  if (cases.empty()) throw InputError("no algorithm applies to any of the cases");

  std::optional<HostCalibration> host_calibration;
  if (!given) host_calibration.emplace(HostCalibration::of_host(registry, mpi));
  std::vector<Runs> all_runs(cases.size());
  for (int pass = 0; pass < runs; ++pass, ++controls.seed) {
    if (host_calibration) host_calibration->take_pass();
    const auto count = [&](std::size_t done, std::size_t total) {
      if (on_progress) on_progress(pass * total + done, runs * total);
    };
    auto next = all_runs.begin();
    for (Result& run : mpi != nullptr ? mpi->sweep(cases, {.seed = controls.seed}, count)
                                      : sweep(cases, controls, count))
      next++->results.push_back(std::move(run));
  }
  if (host_calibration) host_calibration->repeat_moved_probes();
  Calibration calibration =
      host_calibration ? host_calibration->solve(controls, on_progress) : Calibration{*given};
  drop_unscorable(all_runs, calibration.failures);
  if (const std::size_t lost = drop_moved(all_runs); lost > 0) {
    if (all_runs.empty()) throw RunError("no run could be scored; the host kept moving its cores");
    calibration.notes.push_back(
        fmt::format("left out {} case(s) in which the host had moved its virtual cores", lost));
  }

  std::vector<Observation> observations;
  observations.reserve(all_runs.size());
  for (const Runs& of_case : all_runs) observations.push_back(of_case.observation(name));
  Resolver resolver(registry, Backend::simulated);
  resolver.define(name, calibration.machine);
  std::vector<Comparison> comparisons = compare(observations, resolver, controls, on_progress);
  for (std::size_t index = 0; index < comparisons.size(); ++index) {
    comparisons[index].spread_pct = all_runs[index].spread_pct();
  }
  const std::vector<Score> scores = scores_of(comparisons);
  if (!scores.empty() && scores.back().median_spread_pct > max_quiet_spread_pct) {
    calibration.notes.push_back(fmt::format(
        "runs of one case differ by {:.0f}%, so the errors say little; is the host idle?",
        *scores.back().median_spread_pct));
  }
  record_errors(calibration.machine, comparisons, /*held_back=*/true);
  return {std::move(comparisons), std::move(calibration)};
}

}  // namespace shmsim
