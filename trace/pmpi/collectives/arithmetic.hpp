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

struct Arithmetic {
  Element element;
  Operator reduction;
};

std::optional<Arithmetic> look_up_arithmetic(MPI_Datatype type, MPI_Op op);

inline std::optional<Arithmetic> arithmetic_of(MPI_Datatype type, MPI_Op op) {
  // An application's own handle may be reused, but never for a predefined one.
  static constinit std::pair<MPI_Datatype, MPI_Op> last{};
  static constinit std::optional<Arithmetic> arithmetic;
  if (last != std::pair(type, op)) {
    arithmetic = look_up_arithmetic(type, op);
    last = {type, op};
  }
  return arithmetic;
}

}  // namespace shmsim::pmpi
