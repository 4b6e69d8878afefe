#include "datatypes.hpp"

#include <map>
#include <numeric>

namespace random_calls {
namespace {

// Calls a constructor, or its large-count form.
#if MPI_VERSION >= 4
#define CONSTRUCT(function, ...) (large_ ? function##_c(__VA_ARGS__) : function(__VA_ARGS__))
#else
#define CONSTRUCT(function, ...) function(__VA_ARGS__)
#endif

/// A user's operation is given only the handle.
std::map<MPI_Datatype, const TypeMap*> derived_types;

MPI_Datatype struct_of(const std::vector<MPI_Aint>& displacements, const std::vector<int>& lengths,
                       MPI_Datatype type, [[maybe_unused]] bool large) {
  const std::vector types(lengths.size(), type);
  const auto count = static_cast<int>(lengths.size());
  MPI_Datatype made = MPI_DATATYPE_NULL;
#if MPI_VERSION >= 4
  if (large) {
    MPI_Type_create_struct_c(
        count, std::vector<MPI_Count>(lengths.begin(), lengths.end()).data(),
        std::vector<MPI_Count>(displacements.begin(), displacements.end()).data(), types.data(),
        &made);
    return made;
  }
#endif
  MPI_Type_create_struct(count, lengths.data(), displacements.data(), types.data(), &made);
  return made;
}

}  // namespace

const TypeMap& type_map_of(MPI_Datatype handle) {
  static const TypeMap predefined;
  const auto found = derived_types.find(handle);
  return found == derived_types.end() ? predefined : *found->second;
}

int draw_type_size(int granule, Random random) {
  return std::gcd(granule, random.pick({1, 1, 1, 1, 2, 3, 4, 12, granule, granule}));
}

Datatype::Datatype(const Element& element)
    : element_(element), handle_(element.type), name_(element.name) {}

Datatype::Datatype(const Element& element, int elements, TypeLimits limits, Random random)
    : Datatype(element) {
  if (elements == 1 && !random.one_in(4)) return;
  large_ = random.one_in(3) && MPI_VERSION >= 4;
  switch (random.below(4)) {
    case 0: make_vector(elements, random); break;
    case 1: make_struct(elements, limits.starts_at_zero ? 0 : random.below(5) - 2, random); break;
    default: make_contiguous(elements);
  }
  if (random.one_in(4) && !limits.never_resized) {
    const int before = random.below(2);
    resize(map_.lower_bound - before, map_.extent + before + random.below(2));
  }
}

Datatype::~Datatype() {
  release();
}

void Datatype::make_absolute(const void* address) {
  MPI_Aint displacement = 0;
  MPI_Get_address(address, &displacement);
  replace(struct_of({displacement}, {1}, handle_, large_), "absolute");
}

void Datatype::make_contiguous(int elements) {
  map_.offsets.resize(elements);
  std::iota(map_.offsets.begin(), map_.offsets.end(), 0);
  map_.extent = elements;
  MPI_Datatype made = MPI_DATATYPE_NULL;
  CONSTRUCT(MPI_Type_contiguous, elements, handle_, &made);
  replace(made, "contiguous " + std::to_string(elements));
}

void Datatype::make_vector(int elements, Random& random) {
  const int length = std::gcd(elements, random.pick({1, 2, 3, 64}));
  const int stride = length + 1;
  map_.offsets.resize(elements);
  for (int i = 0; i < elements; ++i) map_.offsets[i] = i / length * stride + i % length;
  map_.extent = map_.offsets.back() + 1;
  MPI_Datatype made = MPI_DATATYPE_NULL;
  CONSTRUCT(MPI_Type_vector, elements / length, length, stride, handle_, &made);
  replace(made, "vector " + std::to_string(elements / length) + "x" + std::to_string(length));
}

/// Two runs of elements, the second before the first in memory. Without a gap between them the type
/// is dense, but cannot be copied as bytes.
void Datatype::make_struct(int elements, int lower_bound, Random& random) {
  const int second = random.below(elements);
  const int first = elements - second;
  const int gap = second == 0 ? 0 : random.below(2);
  map_.lower_bound = lower_bound;
  map_.extent = elements + gap;
  const int start = map_.lower_bound + second + gap;
  map_.offsets.resize(elements);
  std::iota(map_.offsets.begin(), map_.offsets.begin() + first, start);
  std::iota(map_.offsets.begin() + first, map_.offsets.end(), map_.lower_bound);
  const MPI_Aint unit = element_.extent;
  replace(struct_of({start * unit, map_.lower_bound * unit}, {first, second}, handle_, large_),
          "struct " + std::to_string(first) + "@" + std::to_string(start) + " " +
              std::to_string(second) + "@" + std::to_string(map_.lower_bound));
}

void Datatype::resize(int lower_bound, int extent) {
  map_.lower_bound = lower_bound;
  map_.extent = extent;
  const MPI_Aint unit = element_.extent;
  MPI_Datatype made = MPI_DATATYPE_NULL;
  CONSTRUCT(MPI_Type_create_resized, handle_, lower_bound * unit, extent * unit, &made);
  replace(made, "resized " + std::to_string(extent) + "@" + std::to_string(lower_bound));
}

void Datatype::replace(MPI_Datatype derived, const std::string& constructor) {
  release();
  MPI_Type_commit(&derived);
  handle_ = derived;
  derived_types[handle_] = &map_;
  name_ = (large_ ? "large " : "") + constructor + " of " + name_;
}

void Datatype::release() {
  if (derived_types.erase(handle_) != 0) MPI_Type_free(&handle_);
}

}  // namespace random_calls
