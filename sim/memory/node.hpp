// The models of one node, which all its simulated ranks share.
#pragma once

#include <unordered_map>
#include <vector>

#include "shmsim/algorithms/comm/membership.hpp"
#include "shmsim/models/memory/page_pinning.hpp"
#include "shmsim/sim/kernel/observer.hpp"
#include "shmsim/sim/memory/address_space.hpp"

namespace shmsim {
struct Network;
}  // namespace shmsim

namespace shmsim::sim {

struct Options {
  Observer* observer = nullptr;
  /// Lets a rank run ahead of the others while it computes or hits its own cache. This does not
  /// change any simulated time.
  bool run_ahead = true;
  /// Whether the simulated kernel allows cross-memory attach.
  bool cma = true;
  /// Needed only by a placement on several nodes.
  const Network* network = nullptr;
};

/// What the nodes of a job have in common. They are all the same kind of machine.
struct JobState {
  JobState(const Topology& shape, const MachineParameters& quantities, const Placement& ranks,
           const Options& chosen)
      : topology(shape),
        parameters(quantities),
        placement(ranks),
        options(chosen),
        distances(topology),
        memory(placement, distances),
        compute_once(static_cast<int>(placement.size())) {}

  const Topology& topology;
  const MachineParameters& parameters;
  const Placement& placement;
  Options options;
  Distances distances;
  AddressSpace memory;
  ComputeOnce compute_once;
};

/// Holds a value for each rank of a group, indexed by the rank's number in the job.
template <class Value>
class PerMember {
 public:
  PerMember(const Group& group, const Value& value) : group_(group), values_(group.size(), value) {}

  Value& operator[](int job_rank) { return values_[group_.member(job_rank)]; }

 private:
  const Group& group_;
  std::vector<Value> values_;
};

struct Node {
  Node(JobState& job, Group own_ranks)
      : topology(job.topology),
        parameters(job.parameters),
        placement(job.placement),
        options(job.options),
        distances(job.distances),
        memory(job.memory),
        compute_once(job.compute_once),
        ranks(std::move(own_ranks)),
        coherence(distances, parameters),
        interconnect(topology, parameters),
        range_model(topology, parameters, distances, coherence, interconnect),
        pinning(ranks, PagePinning(parameters, distances, coherence)),
        ranks_on_core(topology.cores.size()) {
    for (int member = 0; member < ranks.size(); ++member) {
      ++ranks_on_core[placement[ranks.job_rank(member)].core];
    }
  }
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  const Topology& topology;
  const MachineParameters& parameters;
  const Placement& placement;  ///< The placement of the whole job.
  Options options;
  const Distances& distances;
  AddressSpace& memory;
  ComputeOnce& compute_once;

  Group ranks;
  Coherence coherence;
  Interconnect interconnect;
  RangeModel range_model;
  PerMember<PagePinning> pinning;
  std::vector<int> ranks_on_core;
  /// The last store miss on each line. It is recorded only if there is an observer.
  std::unordered_map<const Line*, Cause> last_store_misses;
};

}  // namespace shmsim::sim
