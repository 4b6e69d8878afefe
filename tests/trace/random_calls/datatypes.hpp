// Derived datatypes of one predefined type, with their type maps computed locally.
#pragma once

#include "elements.hpp"

namespace random_calls {

/// Positions are in units of the element's extent.
struct TypeMap {
  std::vector<int> offsets{0};
  int lower_bound = 0;
  int extent = 1;

  int elements() const { return static_cast<int>(offsets.size()); }
  /// The position of element `index` in an array of this type.
  std::ptrdiff_t position(int index) const {
    return std::ptrdiff_t{index / elements()} * extent + offsets[index % elements()];
  }
};

/// The type map of a predefined type, or of an existing `Datatype`.
const TypeMap& type_map_of(MPI_Datatype handle);

struct TypeLimits {
  bool starts_at_zero = false;  // Its true lower bound is zero.
  bool never_resized = false;
};

/// A number of elements for a type, which divides `granule`.
int draw_type_size(int granule, Random random);

class Datatype {
 public:
  /// The predefined type itself.
  explicit Datatype(const Element& element);
  /// Any type of that many elements.
  Datatype(const Element& element, int elements, TypeLimits limits, Random random);
  Datatype(const Datatype&) = delete;
  Datatype& operator=(const Datatype&) = delete;
  ~Datatype();

  /// Makes the type describe an array at `address`, for use with MPI_BOTTOM.
  void make_absolute(const void* address);

  MPI_Datatype handle() const { return handle_; }
  const TypeMap& map() const { return map_; }
  const std::string& name() const { return name_; }

 private:
  void make_contiguous(int elements);
  void make_vector(int elements, Random& random);
  void make_struct(int elements, int lower_bound, Random& random);
  void resize(int lower_bound, int extent);
  void replace(MPI_Datatype derived, const std::string& constructor);
  void release();

  const Element& element_;
  MPI_Datatype handle_;
  TypeMap map_;
  std::string name_;
  bool large_ = false;  // Made by the large-count constructors.
};

}  // namespace random_calls
