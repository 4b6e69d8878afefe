// The reductions that we have. MPI requires the same type and operation of all ranks.
#pragma once

#include <optional>

#include "interpose.hpp"
#include "shmsim/algorithms/reduction.hpp"

namespace shmsim::pmpi {

/// A predefined type of MPI's as one of ours.
struct Element {
  Type type;
  /// An unsigned integer adds as a signed one, and a complex number as two real ones. Neither
  /// compares in that way.
  bool only_adds;
  std::uint8_t bytes;
};

std::optional<Element> look_up_element(MPI_Datatype type);

struct Arithmetic {
  Element element;
  Operator reduction;
};

inline std::optional<Arithmetic> arithmetic_of(MPI_Datatype type, MPI_Op op) {
  // A derived type's handle may be reused, but never for a predefined one.
  static constinit MPI_Datatype last_type{};
  static constinit std::optional<Element> element;
  if (type != last_type) {
    element = look_up_element(type);
    last_type = type;
  }
  if (!element) return std::nullopt;
  if (op == MPI_SUM) return Arithmetic{*element, Operator::sum};
  if (element->only_adds || (op != MPI_MIN && op != MPI_MAX)) return std::nullopt;
  return Arithmetic{*element, op == MPI_MIN ? Operator::min : Operator::max};
}

}  // namespace shmsim::pmpi
