// `shmsim check`
#include "shmsim/scenarios/check/check.hpp"

#include "command.hpp"

namespace shmsim {
namespace {

constexpr int max_schedules = 1'000'000;

Report check(const Invocation& invocation) {
  const CheckOptions options{invocation.count("schedules", 0, max_schedules), invocation.plugged_in,
                             invocation.plugins};
  return check_scenario(invocation.scenario, invocation.registry, options, invocation.on_progress);
}

}  // namespace

Command check_command() {
  std::vector<std::string_view> taken = key_names();
  for (const std::string_view timing : {"method", "buffers", "iterations", "verify"})
    std::erase(taken, timing);
  return {
      "check",
      "Is this algorithm correct under any schedule?",
      scenario_argument,
      std::string(scenario_help),
      taken,
      R"(What is not given is varied: the plugins' algorithms, or else all, on 1 to 16 ranks of a machine
with every level, with sizes around each threshold, any root, type and reduction, and in place.

Examples:
  shmsim check --plugin my_allreduce.cpp
  shmsim check --op bcast --algorithm shm_tree:radix=3 --ranks 2..24 --schedules 100
  shmsim check --op pingpong,message_rate --set queue=fastbox,nemesis --set cma=on,off)",
      check,
      {{"schedules", "N",
        "For each case, with seeds from --seed on (default 16, and fewer for many cases)"}},
      usual_output_help,
      {"machine", "op", "algorithm", "type", "reduction", "root", "ranks", "placement", "bytes"}};
}

}  // namespace shmsim
