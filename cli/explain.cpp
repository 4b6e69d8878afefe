// `shmsim explain`
#include "shmsim/tools/explain/explain.hpp"

#include "command.hpp"
#include "replay_options.hpp"
#include "shmsim/tools/replay/replay.hpp"

namespace shmsim::cli {
namespace {

Report explain_cases(const Invocation& invocation) {
  if (invocation.has_recording()) {
    invocation.refuse({"trace"}, "is for one call of a benchmark, and not for a recording");
    const ReplayOptions options = with_explanation(replay_options_of(invocation));
    return replay_recording(Recording(invocation.argument, invocation.scenario.controls().workers),
                            invocation.scenario, invocation.registry, options);
  }
  return explain_scenario(invocation.scenario, invocation.registry,
                          invocation.file_to_write("trace"), invocation.on_progress);
}

}  // namespace

Command explain_command() {
  return {
      .name = "explain",
      .summary = "What runs, and where does the time go?",
      .argument = workload_argument,
      .keys = key_names(),
      .own_options = {{"trace", "FILE",
                       "Write a timeline of the explained calls, which Perfetto opens"},
                      speed_option,
                      traffic_option,
                      working_set_option,
                      pauses_option,
                      report_option},
      .description =
          "One case or two are explained in full. Each after the first is compared with the first.",
      .examples = {"--machine xeon-6126 --library openmpi-4.1 --ranks 16 --bytes 8",
                   "--machine xeon-6126 --op pingpong --bytes 1M --set cma=on,off",
                   "--machine epyc-7h12 --op bcast --ranks 128 --bytes 64K --trace bcast.json",
                   "lj --machine xeon-6126 --placement socket"},
      .perform = explain_cases};
}

}  // namespace shmsim::cli
