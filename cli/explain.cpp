#include "shmsim/scenarios/explain/explain.hpp"

#include "command.hpp"
#include "shmsim/base/files.hpp"

namespace shmsim {
namespace {

namespace fs = std::filesystem;

bool is_same_file(const fs::path& a, const fs::path& b) {
  return fs::weakly_canonical(fs::absolute(a)) == fs::weakly_canonical(fs::absolute(b));
}

Report explain_cases(const Invocation& invocation) {
  fs::path trace_file;
  invocation.read_each("trace", [&](const std::string& file) {
    if (file.empty()) throw InputError("the name of a file is missing");
    check_writable(file);
    if (!invocation.output.empty() && is_same_file(file, invocation.output)) {
      throw InputError("{} is also the file of --output", file);
    }
    trace_file = file;
  });
  return explain_scenario(invocation.scenario, invocation.registry, trace_file,
                          invocation.on_progress);
}

}  // namespace

Command explain_command() {
  return {"explain",
          "What runs, and where does the time go?",
          scenario_argument,
          std::string(scenario_help),
          key_names(),
          R"(One case or two are explained in full. Each after the first is compared with the first.

Examples:
  shmsim explain --machine xeon-6126 --library openmpi-4.1 --ranks 16 --bytes 8
  shmsim explain --machine xeon-6126 --op pingpong --bytes 1M --set cma=on,off
  shmsim explain --machine epyc-7h12 --op bcast --ranks 128 --bytes 64K --trace bcast.json)",
          explain_cases,
          {{"trace", "FILE", "Write a timeline of the explained calls, which Perfetto opens"}}};
}

}  // namespace shmsim
