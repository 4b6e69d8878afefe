// Which hardware thread each rank is pinned to. docs/machines.md describes the policies.
#pragma once

#include <array>
#include <filesystem>
#include <string_view>

#include "shmsim/models/topology.hpp"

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
inline constexpr std::array<PlacementForm, 8> placement_forms{{
    {"core", "One core after another; second threads once every core has a rank"},
    {"hwthread", "One hardware thread after another"},
    {"l3cache", "Round robin over the L3 caches"},
    {"numa", "Round robin over the NUMA nodes"},
    {"socket", "Round robin over the sockets"},
    {"node", "Round robin over the nodes; on one node, the same as core"},
    {"cores:A+B+...", "Rank 0 on hwloc's logical core A, rank 1 on B; A-B is a range"},
    {"file:RANKFILE", "An Open MPI rankfile"},
}};

/// `policy` has one of `placement_forms`, with a path relative to `directory`. Throws InputError.
Placement place(const Topology& topology, std::string_view policy, int ranks,
                Oversubscription oversubscription = Oversubscription::refuse,
                const std::filesystem::path& directory = {});

/// Whether two ranks share a hardware thread.
bool oversubscribed(const Placement& placement);

}  // namespace shmsim
