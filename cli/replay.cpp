// `shmsim replay`
#include "shmsim/tools/replay/replay.hpp"

#include "command.hpp"
#include "replay_options.hpp"

namespace shmsim::cli {
namespace {

Report replay(const Invocation& invocation) {
  if (invocation.argument.empty()) {
    throw InputError("replay what? Name the directory of a recording");
  }
  if (std::error_code absent; std::filesystem::is_regular_file(invocation.argument, absent)) {
    throw InputError("{} is a file; a recording is named by its directory", invocation.argument);
  }
  const auto table = invocation.choice<ReplayTable>("table", replay_table_names);
  const ReplayOptions options = replay_options_of(invocation);
  return replay_recording(Recording(invocation.argument, invocation.scenario.controls().workers),
                          invocation.scenario, invocation.registry, options, table);
}

}  // namespace

Command replay_command() {
  return {.name = "replay",
          .summary = "How would my application do there?",
          .argument = {Argument::Kind::word, "DIR", "What `shmsim record` wrote"},
          .keys = replay_keys(),
          .own_defaults = {"library"},
          .own_options = {speed_option,
                          traffic_option,
                          working_set_option,
                          pauses_option,
                          {"table", "NAME", "Only this one, in full: totals, calls or matrix",
                           choices_from(replay_table_names)},
                          report_option},
          .description =
              "Without --library, that which was recorded. All but --speed, --traffic and "
              "--working-set take lists, and lists multiply.",
          .examples =
              {"lj --machine xeon-6126 --placement core,socket",
               "lj --machine epyc-7h12 --library openmpi-4.1,shmsim --speed 1.2 --report lj.html",
               "lj --machine xeon-6126 --table matrix --format csv"},
          .perform = replay};
}

}  // namespace shmsim::cli
