// MPI's predefined types, and how values of them lie in memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <mpi.h>

#include "random.hpp"

namespace random_calls {

/// One integer for each field of an element, so that every result is exact.
using Value = std::array<std::int64_t, 2>;

/// The classes by which the standard says which operations a type has.
enum class Category { c_integer, other_integer, real, complex, logical, byte, pair, text };

/// A scalar in an element. Complex numbers and the pairs of MPI_MINLOC have two.
struct Field {
  std::size_t offset;
  std::size_t bytes;
  int digits;  // It holds every integer of this many bits.
  bool is_signed;
  void (*store)(std::byte* to, std::int64_t value);
  /// By value, since zero has two signs and a long double has padding.
  bool (*equal)(const std::byte* a, const std::byte* b);
};

struct Element {
  std::string name;
  MPI_Datatype type;
  Category category;
  int extent;
  std::vector<Field> fields;

  /// Without padding.
  int size() const {
    return static_cast<int>(fields.front().bytes + (fields.size() > 1 ? fields.back().bytes : 0));
  }
};

const Element& draw_element(Random& random);
/// MPI_UINT32_T, on which the user's operations are defined.
const Element& word_element();

}  // namespace random_calls
