#include "shmsim/scenarios/benchmarks/launch.hpp"

#include "shmsim/native/transport.hpp"
#include "shmsim/sim/endpoint.hpp"
#include "shmsim/sim/simulation.hpp"

namespace shmsim {
namespace {

template <Transport T>
std::string run_rank(T& transport, const Library& library, const RankBody& body) {
  const std::unique_ptr<Endpoint> endpoint = make_endpoint(transport, library.messaging());
  Comm world(*endpoint, library);
  return body(world);
}

}  // namespace

std::vector<std::string> run_simulated(const Library& library, const Topology& topology,
                                       const MachineParameters& parameters,
                                       const Placement& placement, const RankBody& body,
                                       const sim::Options& options) {
  std::vector<std::string> reports(placement.size());
  const auto run = [&](sim::Transport& transport) {
    reports[transport.rank()] = run_rank(transport, library, body);
  };
  sim::run(topology, parameters, placement, run, options);
  return reports;
}

std::vector<native::Affinity> affinities_of(const Topology& host, const Placement& placement) {
  std::vector<native::Affinity> affinities;
  for (const Location& location : placement) {
    affinities.push_back({location, host.threads[location.thread].os_index});
  }
  return affinities;
}

void check_runs_natively(const Library& library) {
  if (library.messaging().xpmem) {
    throw InputError("this host lacks XPMEM: use `shmsim simulate`, or `--set xpmem=off`");
  }
}

native::LaunchResult run_native(const Library& library,
                                std::span<const native::Affinity> affinities, const RankBody& body,
                                Launch launch) {
  check_runs_natively(library);
  return launch(affinities,
                [&](native::Transport& transport) { return run_rank(transport, library, body); });
}

}  // namespace shmsim
