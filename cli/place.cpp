// `shmsim place`
#include "shmsim/scenarios/place/place.hpp"

#include "command.hpp"
#include "shmsim/scenarios/replay/replay.hpp"

namespace shmsim {
namespace {

constexpr int max_tries = 1'000'000;

Report place_ranks(const Invocation& invocation) {
  const PlaceOptions options{invocation.objective(), invocation.count("tries", 0, max_tries)};
  if (invocation.has_recording()) {
    invocation.refuse({"matrix", "objective"}, "has no meaning beside a recording");
    return place_recording(Recording(invocation.argument), invocation.scenario, invocation.registry,
                           {invocation.speed()}, options, invocation.output);
  }
  std::optional<TrafficMatrix> matrix;
  invocation.read_each("matrix", [&](const std::string& file) { matrix = read_traffic(file); });
  return place_scenario(invocation.scenario, invocation.registry, matrix, options,
                        invocation.output, invocation.on_progress);
}

}  // namespace

Command place_command() {
  return {
      "place",
      "Where should ranks go?",
      workload_argument,
      std::string(workload_help),
      key_names(),
      R"(The search starts from the standard policies, from --placement, and from a partition of the
communication graph. Each case gets its own; the rankfile is the one that serves all best.

Examples:
  shmsim place --machine epyc-7h12 --library openmpi-4.1 --op bcast --ranks 16 --bytes 1M -o ranks
  shmsim place --machine node.xml --matrix halo.csv -o ranks --report place.html
  shmsim place lj --machine xeon-6126 -o ranks)",
      place_ranks,
      {{"matrix", "FILE", "Place this instead of an operation: bytes, with a row for each sender"},
       objective_option,
       {"tries", "N", "Moves to simulate (default 256, and fewer for large cases)"},
       speed_option,
       report_option},
      "Write an Open MPI rankfile here"};
}

}  // namespace shmsim
