// Which hardware threads each rank is pinned to. docs/machines.md describes the policies.
#pragma once

#include <array>
#include <filesystem>
#include <string_view>

#include "shmsim/models/machine/binding.hpp"

namespace shmsim {

/// What to do when there are more ranks than hardware threads.
enum class Oversubscription : std::uint8_t {
  refuse,  ///< Fail, since the simulator does not model time-sharing.
  wrap,    ///< Reuse the threads, starting again from that of the first rank.
};

struct PlacementForm {
  std::string_view form;
  std::string_view help;
};
inline constexpr std::array<PlacementForm, 12> placement_forms{{
    {"core", "One core after another; second threads once every core has a rank"},
    {"slot", "The same as core"},
    {"hwthread", "One hardware thread after another"},
    {"l3cache", "Round robin over the L3 caches"},
    {"numa", "Round robin over the NUMA nodes"},
    {"socket", "Round robin over the sockets"},
    {"package", "The same as socket"},
    {"node", "Round robin over the nodes; on one node, the same as core"},
    {"ppr:N:OBJECT", "N ranks on each hwthread, core, l3cache, numa, socket or node in turn"},
    {"cores:A+B+...", "Rank 0 on hwloc's logical core A, rank 1 on B; A-B is a range"},
    {"file:RANKFILE", "An Open MPI rankfile"},
    {"core:pe=N", "After any placement, N cores for each rank; pe=4+1 gives only rank 0 four"},
}};

/// Returns the N of `:pe=N` for each rank, or 1 if the policy has no `:pe`. Throws InputError.
std::vector<int> cores_per_rank(std::string_view policy, int ranks);

/// Returns `policy` with `cores` appended as its `:pe=N`. The policy is unchanged if it already has
/// a `:pe`, or if all counts are 1.
std::string with_cores_per_rank(std::string_view policy, std::span<const int> cores);

/// `policy` has one of the `placement_forms`. A path in it is relative to `directory`. Throws
/// InputError.
Placement place(const Topology& topology, std::string_view policy, int ranks,
                Oversubscription oversubscription = Oversubscription::refuse,
                const std::filesystem::path& directory = {});

/// Like `place`, but returns all the threads that `:pe=N` gives each rank: one in each of its
/// cores.
Bindings bind_ranks(const Topology& topology, std::string_view policy, int ranks,
                    const std::filesystem::path& directory = {});

/// The nodes that a job may use.
struct NodeRequest {
  int nodes = 1;
  /// 0 means one rank per core, or per thread with `hwthread`, and more only if the ranks would not
  /// fit otherwise.
  int ranks_per_node = 0;
};

/// Places ranks on several nodes. As in `mpirun`, every policy except `node` fills one node before
/// it starts the next. A list of cores applies to each node. The hosts of a rankfile become the
/// nodes, in the order of their lowest ranks.
Placement place(const Topology& topology, std::string_view policy, int ranks, NodeRequest request,
                const std::filesystem::path& directory = {});

/// How many ranks fill the nodes: one for each core, or for each thread with `hwthread`, and as
/// many as fit with `:pe=N`. A `ppr`, a list of cores and a rankfile give their own number. The
/// count stops at `most`. Throws InputError if the policy is bad, or no rank fits.
int ranks_that_fill(const Topology& topology, std::string_view policy, int nodes, int most,
                    const std::filesystem::path& directory = {});

/// False if `place` would refuse the ranks as too many. Throws InputError if the policy is bad.
bool has_room(const Topology& topology, std::string_view policy, int ranks, NodeRequest request);

/// Whether the policy is `hwthread`, and so differs from `core` only with SMT.
bool is_by_thread(std::string_view policy);

/// Returns the ranks on each node, up to the last node that has any.
std::vector<std::vector<int>> ranks_by_node(const Placement& placement);

/// The first thread of each core that has none of these ranks of one node, in the order of the
/// cores, and no more than `most`.
std::vector<Location> free_cores(const Topology& topology, const Placement& ranks,
                                 std::size_t most);

/// Whether two ranks share a hardware thread.
bool oversubscribed(const Placement& placement);

}  // namespace shmsim
