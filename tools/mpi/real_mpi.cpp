#include "shmsim/tools/mpi/real_mpi.hpp"

#include <algorithm>
#include <map>
#include <random>

#include <fmt/ranges.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/shell.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/machine_file.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/native/deployed_plugin.hpp"
#include "shmsim/scenarios/benchmarks/conditions.hpp"
#include "shmsim/scenarios/benchmarks/launch.hpp"
#include "shmsim/tools/mpi/environment.hpp"
#include "shmsim/tools/mpi/preload.hpp"
#include "shmsim/tools/plugins/cache.hpp"

namespace shmsim {
namespace {

Measurement measurement_of(const ResolvedCase& resolved, const DriverTiming& timing) {
  const auto combined = [&](const std::vector<double>& of_each_rank) {
    return with_times(resolved.asked.benchmark, resolved.asked.ranks, of_each_rank);
  };
  Measurement measurement = combined(timing.call_us);
  measurement.compute_us = combined(timing.compute_us).latency_us;
  measurement.pure_us = combined(timing.pure_us).latency_us;
  measurement.iterations = timing.calls;
  measurement.oversubscribed = timing.oversubscribed;
  measurement.host_was_busy = timing.host_was_busy;
  measurement.cores_moved = timing.cores_moved;
  measurement.pin_failure = timing.pin_failure;
  return measurement;
}

/// Idle ranks are not started, since they would spin.
std::vector<native::Affinity> active_affinities(const ResolvedCase& resolved) {
  std::vector<native::Affinity> all =
      affinities_of(resolved.machine->topology(), *resolved.placement);
  all.resize(active_ranks(resolved.asked.benchmark, resolved.asked.ranks));
  return all;
}

/// The value of SHMSIM_PLUGINS. The plugins are only timed, so they need not have been checked.
std::string plugins_for_timing(const std::vector<std::string>& sources) {
  std::vector<std::string> files;
  for (const std::string& source : sources) {
    const std::string contents =
        native::deployed_contents(compiled_for_mpi_job(source), std::nullopt);
    files.push_back(cached_source(contents, ".so"));
  }
  return fmt::to_string(fmt::join(files, ":"));
}

/// The value of SHMSIM_SET.
std::string settings_for_preloaded(const Case& asked) {
  const Choice* choice = asked.benchmark.choice();
  std::vector<std::string> settings;
  for (const InputValue& setting : asked.settings) {
    if (is_for_library(setting)) settings.push_back(setting.text);
  }
  if (choice != nullptr) {
    settings.push_back(fmt::format(
        "{}={}", name_of(choice->algorithm->collective, collective_names), choice->text()));
  }
  return fmt::to_string(fmt::join(settings, ";"));
}

/// The cases that can share their launches.
struct Batch {
  DriverJob job;
  std::vector<std::size_t> results;
  std::vector<std::string> cases;
};

}  // namespace

RealMpi::RealMpi(const std::string& wrapper, const std::string& launcher, const Registry& registry,
                 std::vector<std::string> plugins)
    : wrapper_(wrapper),
      driver_(wrapper_, launcher),
      identity_(identity_in(describe_library(driver_), registry)),
      plugins_(std::move(plugins)) {}

std::string RealMpi::summary() const {
  std::vector<std::string> settings;
  for (const auto& [key, value] : identity_.settings)
    settings.push_back(fmt::format("{}={}", key, value));
  return fmt::format("{} has the profile {}{}{}", identity_.name, identity_.profile,
                     settings.empty() ? "" : ", with ", fmt::join(settings, ", "));
}

std::string RealMpi::fingerprint() const {
  return fmt::format("{}\n{}\n{}", wrapper_.header().string(), driver_.launcher(), summary());
}

void RealMpi::adopt(Scenario& scenario) const {
  if (!scenario.given("library")) {
    const std::string own(profile_names().front());
    return scenario.set_option("library", {plugins_.empty() ? identity_.profile : own});
  }
  for (const InputValue& name : scenario.values("library")) {
    const Profile profile = blaming(
        name.source->origin, [&] { return load_profile(name.text, name.source->directory); });
    if (is_preloaded(profile) || (profile.name == identity_.profile && profile.file.empty()))
      continue;
    throw InputError("{}: {}, not {}; with --mpi, leave the library out", name.source->origin,
                     summary(), name.text);
  }
}

Machine RealMpi::configured(Machine machine) const {
  machine.configure(identity_.profile, identity_.settings);
  return machine;
}

void RealMpi::check(const ResolvedCase& resolved) const {
  driver_case_of(resolved, usual_budget);
  environment_for(resolved);
}

std::vector<ResolvedCase> RealMpi::resolve(const Scenario& scenario, Resolver& resolver) const {
  resolver.define("host", configured(load_machine("host")));
  std::vector<ResolvedCase> cases = resolver.resolve(scenario);
  std::erase_if(cases, [&](const ResolvedCase& resolved) {
    try {
      check(resolved);
      return false;
    } catch (const InputError&) {
      if (resolved.asked.one_of_all) return true;
      throw;
    }
  });
  if (cases.empty()) throw InputError("{} can be made to run none of the cases", identity_.name);
  return cases;
}

std::string RealMpi::environment_for(const ResolvedCase& resolved) const {
  if (is_preloaded(resolved.library->profile())) return environment_for_preloaded(resolved);
  const std::string_view prefix = wrapper_.abi() == Mpi::openmpi ? "OMPI_MCA_" : "";
  const std::string variables = environment_of(variables_of(resolved), prefix);
  return variables.empty() ? "" : fmt::format("export{};", variables);
}

std::string RealMpi::environment_for_preloaded(const ResolvedCase& resolved) const {
  const Case& asked = resolved.asked;
  if (!asked.benchmark.op->collective()) {
    throw InputError("{} is preloaded for blocking collectives only", asked.library.text);
  }
  if (!preloading_) {
    preloading_ = fmt::format("{} export SHMSIM_PLUGINS={};",
                              preloading(preload_library("collectives", wrapper_)),
                              shell_word(plugins_for_timing(plugins_)));
  }
  const Profile& profile = resolved.library->profile();
  const std::string name =
      profile.file.empty() ? profile.name : std::filesystem::absolute(profile.file).string();
  const std::string machine = cached_source(format_machine_file(*resolved.machine), ".toml");
  return fmt::format("{} export SHMSIM_LIBRARY={} SHMSIM_SET={} SHMSIM_MACHINE={};", *preloading_,
                     shell_word(name), shell_word(settings_for_preloaded(asked)),
                     shell_word(machine));
}

void RealMpi::complete(std::vector<Result>& results, const RealTiming& how,
                       const OnProgress& on_progress,
                       const std::function<void(std::size_t)>& on_result) const {
  std::vector<std::size_t> order;
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (!results[index].measurement) order.push_back(index);
  }
  std::ranges::shuffle(order, std::mt19937_64(how.seed));

  std::map<std::tuple<std::string, const Placement*, std::size_t, std::size_t>, Batch> batches;
  for (const std::size_t index : order) {
    const ResolvedCase& resolved = results[index].resolved;
    const DriverJob job{environment_for(resolved) + how.environment, active_affinities(resolved)};
    Batch& batch = batches[{job.environment, resolved.placement.get(), job.ranks.size(),
                            value_in(resolved.asked.benchmark, streaming_cores)}];
    batch.job = job;
    batch.results.push_back(index);
    batch.cases.push_back(driver_case_of(resolved, how.budget));
  }

  std::size_t done = results.size() - order.size();
  for (const auto& [key, batch] : batches) {
    const ResolvedCase& first = results[batch.results.front()].resolved;
    const native::StreamingJob other_job =
        start_other_job(first.asked.benchmark, first.machine->topology(), *first.placement);
    const auto finish = [&, &indices = batch.results](std::size_t at, const DriverTiming& timing) {
      Result& result = results[indices[at]];
      result.failure = timing.failure;
      if (timing.failure.empty()) {
        result.measurement = measurement_of(result.resolved, timing);
        result.measurement->real_library = identity_.name;
      }
      on_result(indices[at]);
      if (on_progress) on_progress(++done, results.size());
    };
    driver_.time(batch.job, batch.cases, finish);
  }
}

std::vector<Result> RealMpi::sweep(std::vector<ResolvedCase> cases, const RealTiming& how,
                                   const OnProgress& on_progress) const {
  std::vector<Result> results = unmeasured(std::move(cases));
  complete(results, how, on_progress, [](std::size_t) {});
  return results;
}

bool is_preloaded(const Profile& profile) {
  return profile.name == profile_names().front();
}

void add_what_ran(Result& result) {
  if (!result.measurement) return;
  // The host may have fewer cores than the case has ranks.
  const int ranks = result.resolved.asked.ranks;
  const Machine machine = load_machine(fmt::format("synthetic:core:{} pu:1", ranks));
  Benchmark benchmark = result.resolved.asked.benchmark;
  benchmark.iterations = 1;
  benchmark.verify = false;
  const Measurement simulated =
      measure_simulated(benchmark, *result.resolved.library, machine.topology(),
                        machine.parameters(), place(machine.topology(), "core", ranks));
  result.measurement->ran = simulated.ran;
  result.measurement->protocol = simulated.protocol;
  result.measurement->extrapolated = simulated.extrapolated;
}

}  // namespace shmsim
