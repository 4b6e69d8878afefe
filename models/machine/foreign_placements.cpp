#include "shmsim/models/machine/foreign_placements.hpp"

#include <array>

#include <fnmatch.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

struct ForeignPlacement {
  std::string_view patterns;  ///< As a shell matches them, with spaces between.
  std::string_view owner;
  std::string_view advice;
};

// The first field of Slurm's distribution is over nodes. The second is over sockets, and is cyclic
// if it is left out. The first row that matches holds.
constexpr auto foreign_placements = std::to_array<ForeignPlacement>({
    {"block:block* \\*:block*", "Slurm", "give core"},
    {"block:*cyclic* \\*:*cyclic*", "Slurm", "give socket"},
    {"block block:*", "Slurm",
     "give core to fill one socket after another (block:block), or socket to alternate between "
     "them (block:cyclic)"},
    {"cyclic cyclic:* fcyclic", "Slurm",
     "give node to alternate between nodes, or socket to alternate between sockets"},
    {"plane plane=* arbitrary", "Slurm", "give file:RANKFILE, with a line for each rank"},
    {"map_cpu:* mask_cpu:*", "Slurm",
     "give cores:0+12, with the logical numbers that lstopo shows as L#"},
    {"threads", "Slurm", "give hwthread"},
    {"ldoms rank_ldom", "Slurm", "give numa"},
    {"compact", "Intel MPI", "give core"},
    {"scatter spread bunch", "Intel MPI",
     "give socket, numa or l3cache to alternate between those, or ppr:N:socket for N ranks on "
     "each"},
    {"rankfile rankfile:*", "mpirun", "give file:RANKFILE"},
    {"pe-list=* *:pe-list=*", "mpirun", "give cores:0+12"},
    {"pe=*", "mpirun", "put it after a policy and a colon, as in numa:pe=4"},
    {"l1cache l2cache", "mpirun", "give core, since every core is modelled with its own L1 and L2"},
    {"*:span *:*oversubscribe *:hwtcpus *:corecpus", "mpirun",
     "leave the modifier out, since only :pe=N has a meaning here"},
});

}  // namespace

void refuse_foreign_placement(std::string_view policy) {
  const std::string typed = lower_case(policy);
  for (const auto& [patterns, owner, advice] : foreign_placements) {
    for (const std::string_view pattern : split(patterns, ' ')) {
      if (fnmatch(std::string(pattern).c_str(), typed.c_str(), 0) != 0) continue;
      throw InputError("'{}' is how {} says it; {}", policy, owner, advice);
    }
  }
}

}  // namespace shmsim
