// What the files of this folder share: parameters, library variants, and algorithms used as steps.
//
// In their comments P is the number of ranks, log is the logarithm to base 2, and n is the size of
// the vector, or of one block where each rank has its own. Algorithms carry Open MPI's names, and
// follow its ompi/mca/coll/base message by message, unless they name another source.
#pragma once

#include <string_view>
#include <type_traits>

#include "shmsim/algorithms/collectives/refusals.hpp"
#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/comm/tree.hpp"
#include "shmsim/algorithms/registry.hpp"

namespace shmsim::collectives {

inline constexpr Parameter segsize{"segsize", "Bytes in a segment; 0 leaves the message whole",
                                   "0"};
inline constexpr Parameter fanout{
    .name = "fanout", .help = "Chains that start at the root", .preset = "4", .min = 1, .max = 32};
inline constexpr Parameter radix{
    .name = "radix", .help = "Radix of the tree", .preset = "4", .min = 2, .max = 4096};

constexpr Parameter flag_parameter(std::string_view name, std::string_view help,
                                   std::string_view preset) {
  return {.name = name, .help = help, .preset = preset, .kind = Parameter::Kind::flag, .max = 1};
}

/// The parameter that selects a library's variant of an algorithm. A profile may set its value;
/// `auto` otherwise means Open MPI's variant.
constexpr Parameter variant(std::string_view libraries) {
  return {.name = "variant",
          .help = "The library whose messages and copies to follow",
          .preset = "auto",
          .kind = Parameter::Kind::word,
          .words = libraries};
}
inline constexpr Parameter or_mpich = variant("auto|openmpi|mpich");
inline constexpr Parameter or_mvapich = variant("auto|openmpi|mvapich");

inline bool as_open_mpi(const Arguments& arguments) {
  return arguments[or_mpich] < 2;
}

/// An algorithm whose two variants are separate functions.
template <auto open_mpi, auto other>
void either(Comm& comm, const Call& call, const Arguments& arguments) {
  const auto run = [&]<class Function>(Function function) {
    if constexpr (std::is_invocable_v<Function, Comm&, const Call&>) {
      function(comm, call);
    } else {
      function(comm, call, arguments);
    }
  };
  if (as_open_mpi(arguments)) {
    run(open_mpi);
  } else {
    run(other);
  }
}

inline Rooted rooted(const Comm& comm, int root) {
  return {comm.rank(), comm.size(), root};
}

/// Whether a reduction is in place. Other collectives need no test, since `Comm::copy` handles it.
inline bool in_place(const Call& call) {
  return call.in.data() == call.out.data();
}

// Algorithms that others use as steps.
void linear_bcast(Comm& comm, const Call& call);
void linear_reduce(Comm& comm, const Call& call);
void linear_scatter(Comm& comm, const Call& call);

void add_barriers(Registry& registry);
void add_bcasts(Registry& registry);
void add_reduces(Registry& registry);
void add_allreduces(Registry& registry);
void add_gathers(Registry& registry);
void add_scatters(Registry& registry);
void add_allgathers(Registry& registry);
void add_alltoalls(Registry& registry);
void add_reduce_scatters(Registry& registry);
void add_scans(Registry& registry);

}  // namespace shmsim::collectives

namespace shmsim {

/// Adds the collective algorithms that are built from messages. docs/algorithms.md lists them.
inline void add_message_algorithms(Registry& registry) {
  using namespace collectives;
  for (const auto add :
       {add_barriers, add_bcasts, add_reduces, add_allreduces, add_gathers, add_scatters,
        add_allgathers, add_alltoalls, add_reduce_scatters, add_scans}) {
    add(registry);
  }
}

}  // namespace shmsim
