// The reductions that we have. MPI requires the same type and operation of all ranks.
#pragma once

#include <optional>

#include "interpose.hpp"
#include "shmsim/algorithms/reduction.hpp"

namespace shmsim::pmpi {

struct Arithmetic {
  Type type;
  Operator reduction;
};

inline std::optional<Arithmetic> arithmetic_of(MPI_Datatype type, MPI_Op op) {
  if (op != MPI_SUM && op != MPI_MIN && op != MPI_MAX) return std::nullopt;
  const Operator extreme = op == MPI_MIN ? Operator::min : Operator::max;
  const auto on = [&](Type elements) {
    return Arithmetic{elements, op == MPI_SUM ? Operator::sum : extreme};
  };
  // Unsigned integers add as signed ones do, but compare otherwise.
  const auto is = [&](MPI_Datatype with_sign, MPI_Datatype without) {
    return type == with_sign || (type == without && op == MPI_SUM);
  };
  if (type == MPI_DOUBLE) return on(Type::float64);
  if (type == MPI_FLOAT) return on(Type::float32);
  if (is(MPI_INT, MPI_UNSIGNED) || is(MPI_INT32_T, MPI_UINT32_T)) return on(Type::int32);
  if (is(MPI_LONG, MPI_UNSIGNED_LONG)) return on(sizeof(long) == 8 ? Type::int64 : Type::int32);
  if (is(MPI_LONG_LONG, MPI_UNSIGNED_LONG_LONG) || is(MPI_INT64_T, MPI_UINT64_T)) {
    return on(Type::int64);
  }
  if (is(MPI_SIGNED_CHAR, MPI_UNSIGNED_CHAR) || is(MPI_INT8_T, MPI_UINT8_T)) return on(Type::int8);
  return std::nullopt;
}

}  // namespace shmsim::pmpi
