// `shmsim deploy`
#include "shmsim/tools/deploy/deploy.hpp"

#include "command.hpp"

namespace shmsim::cli {
namespace {

Report deploy(const Invocation& invocation) {
  DeployOptions options{.check = invocation.check_options(), .directory = invocation.text("into")};
  invocation.read_each("max-bytes", [&](const std::string& text) {
    options.max_bytes = Parameter{.min = 8, .max = gib}.parse_whole(text);
  });
  return deploy_plugins(invocation.scenario, invocation.registry, options, invocation.on_progress);
}

}  // namespace

Command deploy_command() {
  return {
      .name = "deploy",
      .summary = "How does my plugin get into a real MPI job?",
      .keys = {"library", "set", "ranks", "seed", "jobs", "format"},
      .own_defaults = {"ranks"},
      .own_options =
          {{"max-bytes", "SIZE",
            "The largest vector or block to check, and to give the plugins (default 4M)"},
           schedules_option,
           {"into", "DIR", "Write the files here (default: the current directory)"}},
      .description =
          "Each plugin NAME.cpp is checked, by default on 1 to 16 ranks, and then compiled "
          "into NAME.shmsim.so for the preloaded collectives. In a job, built-in algorithms "
          "take the calls on other rank counts, and those above --max-bytes.",
      .examples = {"--plugin my_allreduce.cpp",
                   "--plugin my_allreduce.cpp --library tuned.toml --ranks 1..16,48 --into lib"},
      .perform = deploy};
}

}  // namespace shmsim::cli
