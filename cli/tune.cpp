// `shmsim tune`
#include "shmsim/scenarios/tune/tune.hpp"

#include "command.hpp"
#include "shmsim/scenarios/replay/replay.hpp"

namespace shmsim {
namespace {

Report tune(const Invocation& invocation) {
  TuneOptions options{.objective = invocation.objective(), .file = invocation.output};
  invocation.read_each("effort", [&](const auto& text) {
    options.effort = parse_enum<Effort>("effort", text, effort_names);
  });
  if (invocation.has_recording()) {
    return tune_recording(Recording(invocation.argument), invocation.scenario, invocation.registry,
                          options, invocation.on_progress);
  }
  return tune_scenario(invocation.scenario, invocation.registry, options, invocation.on_progress);
}

}  // namespace

Command tune_command() {
  return {
      "tune",
      "Which algorithm at which size?",
      workload_argument,
      std::string(workload_help),
      key_names(),
      R"(Without --op and --ranks, all collectives are tuned for 2 to 16 ranks. Several machines or
placements get one table, which is safest on all; of several values of a setting, the best is kept.

Examples:
  shmsim tune --machine xeon-6126 --library openmpi-4.1 -o rules.conf
  shmsim tune --machine xeon-6126,epyc-7h12 --library mpich-4 --op alltoall -o selection.json
  shmsim tune --machine node.toml --op bcast --ranks 32 --set eager_limit=4K,64K -o mine.toml
  shmsim tune lj --machine xeon-6126 --library shmsim -o lj.toml)",
      tune,
      {objective_option,
       {"effort", "NAME", "quick (default), or full: prune nothing, and time as simulate does"},
       report_option},
      "Write the library's tuning file here",
      {"op", "ranks"}};
}

}  // namespace shmsim
