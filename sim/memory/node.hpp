// The models of one node, which all its simulated ranks share.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "shmsim/algorithms/comm/membership.hpp"
#include "shmsim/models/memory/background_streams.hpp"
#include "shmsim/models/memory/page_pinning.hpp"
#include "shmsim/sim/kernel/observer.hpp"
#include "shmsim/sim/kernel/options.hpp"
#include "shmsim/sim/memory/address_space.hpp"

namespace shmsim::sim {

/// What the nodes of a job have in common. They are all the same kind of machine.
struct JobState {
  JobState(const Topology& shape, const MachineParameters& quantities, const Placement& ranks,
           const Options& chosen)
      : topology(shape),
        parameters(quantities),
        placement(ranks),
        options(chosen),
        distances(topology),
        memory(placement, distances, parameters),
        compute_once(static_cast<int>(placement.size())) {}

  const Topology& topology;
  const MachineParameters& parameters;
  const Placement& placement;
  Options options;
  Distances distances;
  AddressSpace memory;
  ComputeOnce compute_once;
};

/// The copy that a rank has in progress, as far as the other ranks of its L3 depend on it.
struct CopyInFlight {
  /// The source, if the copy waits for it to come into the L3. Otherwise the address is 0.
  std::uintptr_t address = 0;
  std::size_t bytes = 0;
  int fetcher = 0;  ///< The thread whose copy brings the source in. It may be this one.
  Instant uncontended_end;
  std::vector<SharedResource::Use> resource_uses;
};

inline std::vector<int> count_ranks_on_cores(const Topology& topology, const Placement& placement,
                                             const Group& ranks) {
  std::vector<int> counts(topology.cores.size());
  for (int member = 0; member < ranks.size(); ++member)
    ++counts[placement[ranks.job_rank(member)].core];
  return counts;
}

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
        ranks_on_core(count_ranks_on_cores(topology, placement, ranks)),
        coherence(distances, parameters),
        interconnect(topology, parameters),
        range_model(topology, parameters, distances, coherence, interconnect, ranks_on_core),
        copies(topology.threads.size()) {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  /// How many times as long as the parameters say a rank takes for its instructions and copies.
  double slowdown(const Location& rank) const {
    const double kind =
        topology.cores[rank.core].is_efficiency_core ? parameters.efficiency_core_speed : 1;
    // Two threads use a core fully, so further ones only divide it.
    const int threads = ranks_on_core[rank.core];
    return 1 / (kind * (threads > 1 ? parameters.smt_speed * 2 / threads : 1));
  }

  /// The time of one cycle of a library's overheads.
  double cycle_ps(const Location& rank) const {
    return 1000 * slowdown(rank) / (parameters.clock_ghz * parameters.relative_ipc);
  }

  const Topology& topology;
  const MachineParameters& parameters;
  const Placement& placement;  ///< The placement of the whole job.
  Options options;
  const Distances& distances;
  AddressSpace& memory;
  ComputeOnce& compute_once;

  Group ranks;
  std::vector<int> ranks_on_core;
  Coherence coherence;
  Interconnect interconnect;
  RangeModel range_model;
  std::optional<BackgroundStreams> other_job;
  /// The lock of each page table that CMA has used, by the first address that it maps.
  std::unordered_map<std::uintptr_t, PagePinning> page_tables;
  std::vector<CopyInFlight> copies;  ///< For each thread.
  /// The last store miss on each line. It is recorded only if there is an observer.
  std::unordered_map<const Line*, Cause> last_store_misses;
};

}  // namespace shmsim::sim
