// `shmsim check`
#include "shmsim/tools/check/check.hpp"

#include "command.hpp"

namespace shmsim::cli {
namespace {

Report check(const Invocation& invocation) {
  return check_scenario(invocation.scenario, invocation.registry, invocation.check_options(),
                        invocation.on_progress);
}

}  // namespace

Command check_command() {
  return {.name = "check",
          .summary = "Is this algorithm correct under any schedule?",
          .argument = scenario_argument,
          .keys = keys_without({"method", "buffers", "iterations", "verify"}),
          .own_defaults = {"machine", "op", "algorithm", "type", "reduction", "root", "ranks",
                           "placement", "bytes"},
          .own_options = {schedules_option},
          .description =
              "What is not given is varied: the plugins' algorithms and queues, or else all, on 1 "
              "to 16 ranks "
              "of a machine with every level, with sizes around each threshold, any root, type and "
              "reduction, and in place.",
          .examples = {"--plugin my_allreduce.cpp",
                       "--op bcast --algorithm shm_tree:radix=3 --ranks 2..24 --schedules 100",
                       "--op pingpong,message_rate --set queue=fastbox,nemesis --set cma=on,off"},
          .perform = check};
}

}  // namespace shmsim::cli
