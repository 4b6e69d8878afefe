// The groups of operations for which a machine records its errors.
#pragma once

#include <array>
#include <string_view>

#include "shmsim/scenarios/benchmarks/benchmark.hpp"

namespace shmsim {

/// The operations of a group stress the same mechanisms, so the error of one says much about the
/// others. It says little about another group.
enum class OpGroup : std::uint8_t {
  point_to_point,
  collectives,
  one_sided,
  communicators,
  nonblocking
};
inline constexpr std::array<std::string_view, 5> op_group_names{
    "point_to_point", "collectives", "one_sided", "communicators", "nonblocking"};

inline OpGroup group_of(const Op& op) {
  if (op.is_one_sided()) return OpGroup::one_sided;
  if (op.creates_communicators()) return OpGroup::communicators;
  if (op.is_nonblocking()) return OpGroup::nonblocking;
  return op.collective() ? OpGroup::collectives : OpGroup::point_to_point;
}

}  // namespace shmsim
