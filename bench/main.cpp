#include <cstdio>

#include <CLI/CLI.hpp>

#include "comparisons.hpp"

namespace shmsim::bench {
namespace {

const std::vector<std::pair<std::string, void (*)(const Options&)>> comparisons{
    {"simulation", compare_simulation_with_smpi}, {"growth", compare_many_ranks_with_few},
    {"nodes", compare_nodes_with_smpi},           {"commands", time_commands},
    {"full-node", summarise_full_node},           {"native", compare_native_with_mpi},
    {"preload", compare_preloaded_with_run},      {"one-sided", compare_one_sided_with_mpi},
    {"armci", compare_methods_with_armci},        {"prediction", compare_predictions_with_rivals},
    {"choice", compare_own_choice_with_best},
};

}  // namespace
}  // namespace shmsim::bench

int main(int argc, char** argv) try {
  using namespace shmsim::bench;
  CLI::App app(
      "Times shmsim and its peers side by side. A ratio above 1 means that we are faster.");
  Options options;
  std::string only;
  app.add_option("--only", only, "One of the comparisons")->check(CLI::IsMember(comparisons));
  app.add_option("--op", options.ops, "Only these operations")
      ->delimiter(',')
      ->check(CLI::IsMember({"pingpong", "barrier", "bcast", "reduce", "allreduce", "allgather",
                             "alltoall", "put", "get", "accumulate"}));
  app.add_option("--rounds", options.rounds, "How often each side runs each point")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  app.add_flag("--full", options.full, "Simulate the whole grid, up to 512 ranks");
  app.add_option("--baseline", options.baseline, "Another shmsim program to time beside this one")
      ->check(CLI::ExistingFile);
  app.add_option("--machine", options.machine, "This host's file from `calibrate`, for its tables")
      ->check(CLI::ExistingFile);
  app.add_option("--mpi", options.wrappers,
                 "The compiler wrappers of the libraries to compare with")
      ->delimiter(',')
      ->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (const auto& [name, compare] : comparisons) {
    // The summary repeats other comparisons, so it runs only when asked for.
    if (only == name || (only.empty() && compare != summarise_full_node)) compare(options);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "compare: %s\n", error.what());
  return 1;
}
