#include "shmsim/sim/simulation.hpp"

#include <deque>
#include <optional>
#include <set>

#include "shmsim/base/errors.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/sim/network/network_engine.hpp"

namespace shmsim::sim {
namespace {

void refuse_time_sharing(const Placement& placement, const std::vector<int>& ranks) {
  std::set<int> threads;
  for (const int rank : ranks) {
    if (threads.insert(placement[rank].thread).second) continue;
    throw InputError("two ranks share hardware thread {}, and time-sharing is not simulated",
                     placement[rank].thread);
  }
}

void start_other_job(Node& node, const std::vector<int>& ranks) {
  Placement own;
  for (const int rank : ranks) own.push_back(node.placement[rank]);
  const std::vector<Location> cores = free_cores(node.topology, own, node.options.streaming_cores);
  if (!cores.empty()) node.other_job.emplace(cores, node.range_model, node.interconnect);
}

std::deque<Node> nodes_of(JobState& job) {
  const std::vector<std::vector<int>> ranks_of_node = ranks_by_node(job.placement);
  std::deque<Node> nodes;
  for (const std::vector<int>& ranks : ranks_of_node) {
    refuse_time_sharing(job.placement, ranks);
    const bool has_all = ranks.size() == job.placement.size();
    nodes.emplace_back(
        job, has_all ? Group::whole_job(static_cast<int>(ranks.size())) : Group(ranks, 0));
    if (job.options.streaming_cores > 0) start_other_job(nodes.back(), ranks);
  }
  return nodes;
}

}  // namespace

void run(const Topology& topology, const MachineParameters& parameters, const Placement& placement,
         const std::function<void(Transport&)>& body, const Options& options) {
  if (placement.empty()) return;
  JobState job(topology, parameters, placement, options);
  std::deque<Node> nodes = nodes_of(job);
  const bool networked = nodes.size() > 1;
  if (networked && options.network == nullptr) throw RunError("several nodes need a network");

  const int ranks = static_cast<int>(placement.size());
  std::optional<NetworkEngine> network;
  Scheduler scheduler(
      ranks,
      [&](int rank) {
        Transport transport(nodes[placement[rank].node], scheduler, rank,
                            network ? &*network : nullptr);
        body(transport);
      },
      networked ? [&] { network->run(); } : std::function<void()>());
  if (networked) network.emplace(*options.network, nodes, scheduler);
  scheduler.run();
}

}  // namespace shmsim::sim
