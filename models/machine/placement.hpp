// Which hardware threads each rank is pinned to. docs/machines.md describes the policies.
#pragma once

#include <array>
#include <filesystem>
#include <string_view>

#include "shmsim/models/machine/binding.hpp"

namespace shmsim {

/// What becomes of ranks that get no hardware thread of their own.
enum class Oversubscription : std::uint8_t {
  refuse,  ///< The simulator does not model time-sharing.
  wrap,    ///< They start again from the first rank's thread.
};

struct PlacementForm {
  std::string_view form;
  std::string_view help;
};
inline constexpr std::array<PlacementForm, 11> placement_forms{{
    {"core", "One core after another; second threads once every core has a rank"},
    {"slot", "The same as core"},
    {"hwthread", "One hardware thread after another"},
    {"l3cache", "Round robin over the L3 caches"},
    {"numa", "Round robin over the NUMA nodes"},
    {"socket", "Round robin over the sockets"},
    {"package", "The same as socket"},
    {"node", "Round robin over the nodes; on one node, the same as core"},
    {"cores:A+B+...", "Rank 0 on hwloc's logical core A, rank 1 on B; A-B is a range"},
    {"file:RANKFILE", "An Open MPI rankfile"},
    {"core:pe=N", "After any placement, N cores for each rank; pe=4+1 gives only rank 0 four"},
}};

/// The N of `:pe=N` for each rank, or 1. Throws InputError.
std::vector<int> cores_per_rank(std::string_view policy, int ranks);

/// `policy`, with these counts as its `:pe=N` unless it has its own or they are all 1.
std::string with_cores_per_rank(std::string_view policy, std::span<const int> cores);

/// `policy` has one of `placement_forms`, with a path relative to `directory`. Throws InputError.
Placement place(const Topology& topology, std::string_view policy, int ranks,
                Oversubscription oversubscription = Oversubscription::refuse,
                const std::filesystem::path& directory = {});

/// The same, with all threads that `:pe=N` gives a rank: one in each of its cores.
Bindings bind_ranks(const Topology& topology, std::string_view policy, int ranks,
                    const std::filesystem::path& directory = {});

/// The nodes that a job may use.
struct Allotment {
  int nodes = 1;
  /// 0 for one on each core, or on each thread with `hwthread`; more only if the ranks need it.
  int ranks_per_node = 0;
};

/// As `mpirun` does, every policy but `node` fills one node before it begins the next. A list of
/// cores holds for each node, and a rankfile's hosts are the nodes, in the order of their ranks.
Placement place(const Topology& topology, std::string_view policy, int ranks, Allotment allotment,
                const std::filesystem::path& directory = {});

/// Up to the last node that has any.
std::vector<std::vector<int>> ranks_by_node(const Placement& placement);

/// Whether two ranks share a hardware thread.
bool oversubscribed(const Placement& placement);

}  // namespace shmsim
