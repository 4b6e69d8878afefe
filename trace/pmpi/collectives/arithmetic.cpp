#include "arithmetic.hpp"

#include <algorithm>
#include <initializer_list>

namespace shmsim::pmpi {
namespace {

// Open MPI defines Fortran's sized types only if it was built with Fortran.
#ifdef MPI_INTEGER8
#define IF_FORTRAN(...) __VA_ARGS__
#else
#define IF_FORTRAN(...)
#endif

bool is_among(MPI_Datatype type, std::initializer_list<MPI_Datatype> types) {
  return std::ranges::count(types, type) > 0;
}

/// The size of a Fortran type depends on how the library was built, so this queries it.
std::optional<Element> element(MPI_Datatype type, std::initializer_list<Type> candidates,
                               bool only_adds, std::size_t parts = 1) {
  const std::size_t bytes = bytes_in(1, type);
  for (const Type candidate : candidates) {
    if (parts * size_of(candidate) == bytes) {
      return Element{candidate, only_adds, static_cast<std::uint8_t>(bytes)};
    }
  }
  return std::nullopt;
}

std::optional<Element> look_up_element(MPI_Datatype type) {
  const auto integers = {Type::int8, Type::int32, Type::int64};
  const auto reals = {Type::float32, Type::float64};
  // MPICH gives this handle to the types that it was built without.
  if (type == MPI_DATATYPE_NULL) return std::nullopt;
  if (is_among(type, {MPI_DOUBLE, MPI_FLOAT, MPI_DOUBLE_PRECISION, MPI_REAL,
                      IF_FORTRAN(MPI_REAL4, MPI_REAL8)})) {
    return element(type, reals, /*only_adds=*/false);
  }
  if (is_among(type, {MPI_INT, MPI_LONG, MPI_LONG_LONG, MPI_SIGNED_CHAR, MPI_INT8_T, MPI_INT32_T,
                      MPI_INT64_T, MPI_AINT, MPI_OFFSET, MPI_COUNT, MPI_INTEGER,
                      IF_FORTRAN(MPI_INTEGER1, MPI_INTEGER4, MPI_INTEGER8)})) {
    return element(type, integers, /*only_adds=*/false);
  }
  if (is_among(type, {MPI_UNSIGNED, MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG, MPI_UNSIGNED_CHAR,
                      MPI_UINT8_T, MPI_UINT32_T, MPI_UINT64_T})) {
    return element(type, integers, /*only_adds=*/true);
  }
  if (is_among(type, {MPI_DOUBLE_COMPLEX, MPI_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_C_FLOAT_COMPLEX,
                      MPI_CXX_DOUBLE_COMPLEX, MPI_CXX_FLOAT_COMPLEX,
                      IF_FORTRAN(MPI_COMPLEX8, MPI_COMPLEX16)})) {
    return element(type, reals, /*only_adds=*/true, /*parts=*/2);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Arithmetic> look_up_arithmetic(MPI_Datatype type, MPI_Op op) {
  if (op != MPI_SUM && op != MPI_MIN && op != MPI_MAX) return std::nullopt;
  const std::optional<Element> found = look_up_element(type);
  if (!found || (found->only_adds && op != MPI_SUM)) return std::nullopt;
  const Operator extreme = op == MPI_MIN ? Operator::min : Operator::max;
  return Arithmetic{*found, op == MPI_SUM ? Operator::sum : extreme};
}

}  // namespace shmsim::pmpi
