// `shmsim replay`
#include "shmsim/scenarios/replay/replay.hpp"

#include "command.hpp"

namespace shmsim {
namespace {

Report replay(const Invocation& invocation) {
  if (invocation.argument.empty())
    throw InputError("replay what? Name the directory of a recording");
  std::optional<ReplayTable> table;
  invocation.read_each("table", [&](const auto& text) {
    table = parse_enum<ReplayTable>("table", text, replay_table_names);
  });
  const ReplayOptions options{invocation.speed()};
  return replay_recording(Recording(invocation.argument), invocation.scenario, invocation.registry,
                          options, table);
}

}  // namespace

Command replay_command() {
  return {"replay",
          "How would my application do there?",
          "DIR",
          "What `shmsim record` wrote",
          replay_keys(),
          R"(Without --library, that which was recorded. An option takes a list, and lists multiply.

Examples:
  shmsim replay lj --machine xeon-6126 --placement core,socket
  shmsim replay lj --machine epyc-7h12 --library openmpi-4.1,shmsim --speed 1.2 --report lj.html
  shmsim replay lj --machine xeon-6126 --table matrix --format csv)",
          replay,
          {speed_option,
           {"table", "NAME", "Only this one, in full: totals, calls or matrix"},
           report_option},
          usual_output_help,
          {"library"}};
}

}  // namespace shmsim
