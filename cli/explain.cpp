#include "shmsim/scenarios/explain/explain.hpp"

#include "command.hpp"
#include "shmsim/scenarios/replay/replay.hpp"

namespace shmsim {
namespace {

Report explain_cases(const Invocation& invocation) {
  if (invocation.has_recording()) {
    invocation.refuse({"trace"}, "is for one call of a benchmark, and not for a recording");
    const ReplayOptions options{.speed = invocation.speed(), .explained = true};
    return replay_recording(Recording(invocation.argument), invocation.scenario,
                            invocation.registry, options);
  }
  return explain_scenario(invocation.scenario, invocation.registry,
                          invocation.file_to_write("trace"), invocation.on_progress);
}

}  // namespace

Command explain_command() {
  return {"explain",
          "What runs, and where does the time go?",
          workload_argument,
          std::string(workload_help),
          key_names(),
          R"(One case or two are explained in full. Each after the first is compared with the first.

Examples:
  shmsim explain --machine xeon-6126 --library openmpi-4.1 --ranks 16 --bytes 8
  shmsim explain --machine xeon-6126 --op pingpong --bytes 1M --set cma=on,off
  shmsim explain --machine epyc-7h12 --op bcast --ranks 128 --bytes 64K --trace bcast.json
  shmsim explain lj --machine xeon-6126 --placement socket)",
          explain_cases,
          {{"trace", "FILE", "Write a timeline of the explained calls, which Perfetto opens"},
           speed_option,
           report_option}};
}

}  // namespace shmsim
