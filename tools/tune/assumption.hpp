// Properties that a user can promise about a program. They allow rules that are not correct for
// every legal MPI program. docs/tuning.md says which algorithm needs which, and why.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string_view>

namespace shmsim {

enum class Assumption : std::uint8_t {
  commutative,
  same_datatypes,
  no_in_place,
  scatter_sendcount
};

inline constexpr std::array<std::string_view, 4> assumption_names{
    "commutative", "same-datatypes", "no-in-place", "scatter-sendcount"};

inline constexpr std::array<std::string_view, 4> assumption_meanings{
    "every reduction has a commutative operation, and a datatype with true lower bound 0",
    "all ranks of a call send and receive with one datatype, not only with one type signature",
    "no gather, allgather, alltoall or reduce_scatter uses MPI_IN_PLACE",
    "all ranks of a scatter pass the root's sendcount and sendtype"};

using Assumptions = std::set<Assumption>;

}  // namespace shmsim
