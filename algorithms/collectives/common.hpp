// What the files of this folder have in common: parameters, refusals, and each other's algorithms.
//
// In their comments P is the number of ranks, log is the logarithm to base 2, and n is the size of
// the vector, or of one block where each rank has its own. Algorithms carry Open MPI's names, and
// follow its ompi/mca/coll/base message by message, unless they name another source.
#pragma once

#include <optional>
#include <string_view>
#include <type_traits>

#include "shmsim/algorithms/collectives/tree.hpp"
#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/registry.hpp"

namespace shmsim::collectives {

inline constexpr Parameter segsize{"segsize", "Bytes in a segment; 0 leaves the message whole",
                                   "0"};
inline constexpr Parameter fanout{
    "fanout", "Chains that start at the root", "4", Parameter::Kind::number, 1, 32};
inline constexpr Parameter radix{"radix", "Radix of the tree", "4", Parameter::Kind::number, 2,
                                 4096};

/// A profile says what `auto` is; where it does not, Open MPI's.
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

/// For a reduction. Elsewhere `Comm::copy` does all that is needed.
inline bool in_place(const Call& call) {
  return call.in.data() == call.out.data();
}

using Verdict = std::optional<Refusal>;

/// `reason` completes a sentence that starts with the algorithm's name.
inline Verdict unless(bool holds, std::string_view reason, std::string_view fallback) {
  return holds ? Verdict() : Refusal{reason, fallback};
}

inline Verdict unless_commutative(const Shape& shape, std::string_view fallback) {
  return unless(shape.commutative, "needs a commutative operation", fallback);
}

inline Verdict unless_blocks_equal(const Shape& shape, std::string_view fallback) {
  return unless(!shape.blocks_vary, "needs blocks of one size", fallback);
}

inline Verdict unless_element_each(const Shape& shape, int ranks, std::string_view fallback) {
  return unless(shape.elements() >= static_cast<std::size_t>(ranks),
                "needs an element for each rank that takes a part of the vector", fallback);
}

inline Verdict unless_power_of_two(const Shape& shape, std::string_view fallback) {
  return unless(power_of_two_in(shape.ranks) == shape.ranks,
                "needs a number of ranks that is a power of two", fallback);
}

inline Verdict unless_two_ranks(const Shape& shape, const Arguments& /*arguments*/) {
  return unless(shape.ranks <= 2, "takes no more than 2 ranks", {});
}

/// The first refusal, if there is any.
inline Verdict first_of(Verdict first, Verdict second) {
  return first ? first : second;
}

/// What Rabenseifner's algorithms need. MPICH's family does not split a user's own operation.
inline Verdict unless_halvable(const Shape& shape, bool as_open_mpi, std::string_view fallback) {
  if (!as_open_mpi && !shape.built_in_reduction)
    return Refusal{"needs a built-in operation", fallback};
  return first_of(unless_commutative(shape, fallback),
                  unless_element_each(shape, power_of_two_in(shape.ranks), fallback));
}

// Steps of other algorithms.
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
