// `shmsim tune`
#include "shmsim/tools/tune/tune.hpp"

#include <fmt/ranges.h>

#include "command.hpp"
#include "shmsim/tools/check/check.hpp"

namespace shmsim::cli {
namespace {

/// Checks the plugins before tuning, since an algorithm that skips its work would always be
/// fastest.
void check_plugins(const Invocation& invocation) {
  if (invocation.plugged_in.empty()) return;
  CheckOptions options = invocation.check_options();
  options.schedules = 2;
  const Report report = check_scenario({}, invocation.registry, options, invocation.on_progress);
  if (report.failures.empty()) return;
  throw RunError("a plugin fails `check`, so nothing is tuned: {}", report.failures.front());
}

Option assume_option() {
  return {.name = "assume",
          .value_name = "LIST",
          .help = fmt::format("What holds of the program, which allows faster rules: {}",
                              fmt::join(assumption_names, ", ")),
          .choices = choices_from(assumption_names),
          .is_repeatable = true};
}

Report tune(const Invocation& invocation) {
  TuneOptions options{.objective = invocation.objective(),
                      .file = invocation.output,
                      .plugins = invocation.values("plugin"),
                      .queues = invocation.plugged_in.queues};
  options.effort = invocation.choice<Effort>("effort", effort_names).value_or(options.effort);
  invocation.read_each("assume", [&](const std::string& list) {
    for (const std::string_view name : split(list, ',')) {
      options.assumed.insert(parse_enum<Assumption>("assumption", name, assumption_names));
    }
  });
  const auto mpi = invocation.real_mpi();
  options.mpi = mpi.get();
  Scenario scenario = invocation.scenario;
  if (mpi) mpi->adopt(scenario);
  check_plugins(invocation);
  if (invocation.has_recording()) {
    return tune_recording(Recording(invocation.argument, invocation.scenario.controls().workers),
                          scenario, invocation.registry, options, invocation.on_progress);
  }
  return tune_scenario(scenario, invocation.registry, options, invocation.on_progress);
}

}  // namespace

Command tune_command() {
  return {
      .name = "tune",
      .summary = "Which algorithm at which size?",
      .argument = workload_argument,
      .keys = key_names(),
      .own_defaults = {"op", "ranks"},
      .own_options = {{"mpi", "MPICC",
                       "Keep only rules that win in the real library with this compiler wrapper"},
                      launcher_option,
                      objective_option,
                      {"effort", "NAME",
                       "quick (default), or full: prune nothing, and time as simulate does",
                       choices_from(effort_names)},
                      assume_option(),
                      report_option},
      .output_help = "Write the library's tuning file here",
      .product = Product::other,
      .description =
          "Without --op and --ranks, all collectives are tuned for 2 to 16 ranks, or with --mpi "
          "for all cores. Several "
          "machines or placements get one table, which is safest on all; of several values of "
          "a setting, the best is kept. What is written is right for every legal MPI program, "
          "unless --assume allows more.",
      .examples =
          {"--machine xeon-6126 --library openmpi-4.1 -o rules.conf",
           "--machine here.toml --mpi mpicc -o rules.conf",
           "--machine xeon-6126 --library openmpi-5.0 --assume commutative -o rules.conf",
           "--machine xeon-6126,epyc-7h12 --library mpich-4 --op alltoall -o selection.json",
           "--machine node.toml --op bcast --ranks 32 --set eager_limit=4K,64K -o mine.toml",
           "lj --machine xeon-6126 --library shmsim -o lj.toml"},
      .perform = tune};
}

}  // namespace shmsim::cli
