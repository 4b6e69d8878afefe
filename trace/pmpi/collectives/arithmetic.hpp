// The MPI reductions that shmsim implements. MPI requires all ranks to pass the same type and
// operation, so they all agree on whether a call is supported.
#pragma once

#include <optional>

#include "interpose.hpp"
#include "shmsim/algorithms/transport/reduction.hpp"

namespace shmsim::pmpi {

/// A predefined MPI datatype, mapped to a shmsim type.
struct Element {
  Type type;
  /// Whether only MPI_SUM is supported. An unsigned integer can be added as a signed one, and a
  /// complex number as two real ones, but neither can be compared in that way.
  bool only_adds;
  std::uint8_t bytes;
};

struct Arithmetic {
  Element element;
  Operator reduction;
};

std::optional<Arithmetic> look_up_arithmetic(MPI_Datatype type, MPI_Op op);

inline std::optional<Arithmetic> arithmetic_of(MPI_Datatype type, MPI_Op op) {
  // Caching is safe: MPI may reuse a user-defined handle, but never for a predefined object.
  static constinit std::pair<MPI_Datatype, MPI_Op> last{};
  static constinit std::optional<Arithmetic> arithmetic;
  if (last != std::pair(type, op)) {
    arithmetic = look_up_arithmetic(type, op);
    last = {type, op};
  }
  return arithmetic;
}

}  // namespace shmsim::pmpi
