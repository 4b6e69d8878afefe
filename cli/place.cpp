// `shmsim place`
#include "shmsim/scenarios/place/place.hpp"

#include "command.hpp"

namespace shmsim {
namespace {

constexpr int max_tries = 1'000'000;

Report place_ranks(const Invocation& invocation) {
  std::optional<TrafficMatrix> matrix;
  invocation.read_each("matrix", [&](const std::string& file) { matrix = read_traffic(file); });
  const PlaceOptions options{invocation.objective(), invocation.count("tries", 0, max_tries)};
  return place_scenario(invocation.scenario, invocation.registry, matrix, options,
                        invocation.output, invocation.on_progress);
}

}  // namespace

Command place_command() {
  return {
      "place",
      "Where should ranks go?",
      scenario_argument,
      std::string(scenario_help),
      key_names(),
      R"(The search starts from the standard policies, from --placement, and from a partition of the
communication graph. Each case gets its own; the rankfile is the one that serves all best.

Examples:
  shmsim place --machine epyc-7h12 --library openmpi-4.1 --op bcast --ranks 16 --bytes 1M -o ranks
  shmsim place --machine node.xml --matrix halo.csv -o ranks --report place.html)",
      place_ranks,
      {{"matrix", "FILE", "Place this instead of an operation: bytes, with a row for each sender"},
       objective_option,
       {"tries", "N", "Moves to simulate (default 256, and fewer for large cases)"},
       report_option},
      "Write an Open MPI rankfile here"};
}

}  // namespace shmsim
