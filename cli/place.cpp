// `shmsim place`
#include "shmsim/tools/place/place.hpp"

#include "command.hpp"
#include "replay_options.hpp"

namespace shmsim::cli {
namespace {

constexpr int max_tries = 1'000'000;

Report place_ranks(const Invocation& invocation) {
  const PlaceOptions options{invocation.objective(), invocation.count("tries", 0, max_tries)};
  if (invocation.has_recording()) {
    invocation.refuse({"matrix", "objective"}, "has no meaning beside a recording");
    return place_recording(Recording(invocation.argument, invocation.scenario.controls().workers),
                           invocation.scenario, invocation.registry, replay_options_of(invocation),
                           options, invocation.output);
  }
  std::optional<TrafficMatrix> matrix;
  invocation.read_each("matrix", [&](const std::string& file) { matrix = read_traffic(file); });
  return place_scenario(invocation.scenario, invocation.registry, matrix, options,
                        invocation.output, invocation.on_progress);
}

}  // namespace

Command place_command() {
  return {
      .name = "place",
      .summary = "Where should ranks go?",
      .argument = workload_argument,
      .keys = key_names(),
      .own_options = {{"matrix", "FILE",
                       "Place this instead of an operation: bytes, with a row for each sender"},
                      objective_option,
                      {"tries", "N", "Moves to simulate (default 256, and fewer for large cases)"},
                      speed_option,
                      traffic_option,
                      working_set_option,
                      pauses_option,
                      report_option},
      .output_help = "Write an Open MPI rankfile here",
      .product = Product::other,
      .description =
          "The search starts from the standard policies, from --placement, and from a partition of "
          "the communication graph. Each case gets its own; the rankfile is the one that serves "
          "all best. A recording's ranks get a core for each thread. If it lacks their memory "
          "traffic, they are spread evenly over NUMA nodes and L3s.",
      .examples =
          {"--machine epyc-7h12 --library openmpi-4.1 --op bcast --ranks 16 --bytes 1M -o ranks",
           "--machine node.xml --matrix halo.csv -o ranks --report place.html",
           "lj --machine xeon-6126 -o ranks"},
      .perform = place_ranks};
}

}  // namespace shmsim::cli
