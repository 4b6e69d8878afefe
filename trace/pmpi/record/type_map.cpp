#include "type_map.hpp"

#include <algorithm>
#include <cstdlib>

#include "shmsim/base/units.hpp"
#include "type_queries.hpp"

namespace shmsim::pmpi {
namespace {

/// On average, the lines of a block of aligned words hold this many other bytes.
constexpr MPI_Aint longest_gap_in_lines = line_bytes - sizeof(double);
/// A deeper type counts as one block, so that decoding cannot overflow the stack.
constexpr int deepest_type = 64;

/// The arguments of the call that made a derived type.
class Constructor {
 public:
  explicit Constructor(MPI_Datatype type) {
#if MPI_VERSION >= 4
    std::array<MPI_Count, 4> sizes{};
    REAL(Type_get_envelope_c)(type, sizes.data(), &sizes[1], &sizes[2], &sizes[3], &combiner);
#else
    std::array<int, 4> sizes{};
    REAL(Type_get_envelope)(type, sizes.data(), &sizes[1], &sizes[3], &combiner);
#endif
    std::vector<int> integers(sizes[0]);
    std::vector<MPI_Aint> addresses(sizes[1]);
    std::vector<MPI_Count> counts(sizes[2]);
    types.resize(sizes[3]);
#if MPI_VERSION >= 4
    REAL(Type_get_contents_c)(type, sizes[0], sizes[1], sizes[2], sizes[3], integers.data(),
                              addresses.data(), counts.data(), types.data());
#else
    REAL(Type_get_contents)(type, sizes[0], sizes[1], sizes[3], integers.data(), addresses.data(),
                            types.data());
#endif
    numbers.assign(integers.begin(), integers.end());
    numbers.insert(numbers.end(), addresses.begin(), addresses.end());
    numbers.insert(numbers.begin() + place_of_large_counts(), counts.begin(), counts.end());
  }
  Constructor(const Constructor&) = delete;
  Constructor& operator=(const Constructor&) = delete;
  ~Constructor() {
    for (MPI_Datatype& type : types) {
      if (is_derived(combiner_of(type))) REAL(Type_free)(&type);
    }
  }

  int combiner = 0;
  std::vector<MPI_Count> numbers;  ///< In the order of the arguments.
  std::vector<MPI_Datatype> types;

 private:
  int place_of_large_counts() const {
    if (combiner == MPI_COMBINER_DARRAY) return 3;
    return combiner == MPI_COMBINER_SUBARRAY ? 1 : 0;
  }
};

/// A type as the element of an array.
struct Element {
  TypeMap times(MPI_Count count) const { return map.repeated(count, extent); }

  TypeMap map;
  MPI_Aint extent = 0;
};

Element element_of(MPI_Datatype type, int depth);

/// The indexed types and the struct: a count, the lengths, and the displacements.
TypeMap listed_blocks(const Constructor& made, int depth) {
  const int combiner = made.combiner;
  const bool one_length =
      combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
  const bool in_extents =
      combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_INDEXED_BLOCK;
  const std::size_t count = made.numbers[0];
  const auto displacements = std::span(made.numbers).last(count);
  TypeMap map;
  Element element;
  for (std::size_t index = 0; index < count; ++index) {
    if (index < made.types.size()) element = element_of(made.types[index], depth);
    map.append(element.times(made.numbers[one_length ? 1 : 1 + index]),
               displacements[index] * (in_extents ? element.extent : 1));
  }
  return map;
}

/// The part of one dimension of an array that a type covers: blocks of elements, up to its end.
struct Dimension {
  Element of(const Element& element) const {
    const MPI_Count whole = start + block <= size ? (size - start - block) / stride + 1 : 0;
    const MPI_Count rest = start + whole * stride;
    TypeMap map;
    map.append(element.times(block).repeated(whole, stride * element.extent),
               start * element.extent);
    if (rest < size) map.append(element.times(size - rest), rest * element.extent);
    return {map, static_cast<MPI_Aint>(size * element.extent)};
  }

  MPI_Count size;
  MPI_Count start;
  MPI_Count block;
  MPI_Count stride;
};

std::vector<Dimension> subarray_dimensions(std::span<const MPI_Count> numbers) {
  const MPI_Count count = numbers[0];
  std::vector<Dimension> dimensions(count);
  for (MPI_Count index = 0; index < count; ++index) {
    const auto argument = [&](int array) { return numbers[1 + array * count + index]; };
    dimensions[index] = {argument(0), argument(2), argument(1), argument(0)};
  }
  return dimensions;
}

std::vector<Dimension> darray_dimensions(std::span<const MPI_Count> numbers) {
  MPI_Count rank = numbers[1];
  const MPI_Count count = numbers[2];
  std::vector<Dimension> dimensions(count);
  // The grid of processes is in row-major order, whatever the array's.
  for (MPI_Count index = count - 1; index >= 0; --index) {
    const auto argument = [&](int array) { return numbers[3 + array * count + index]; };
    const MPI_Count size = argument(0);
    const MPI_Count processes = argument(3);
    MPI_Count block = argument(2);
    if (block == MPI_DISTRIBUTE_DFLT_DARG || argument(1) == MPI_DISTRIBUTE_NONE) {
      block = argument(1) == MPI_DISTRIBUTE_CYCLIC ? 1 : (size + processes - 1) / processes;
    }
    dimensions[index] = {size, rank % processes * block, block, processes * block};
    rank /= processes;
  }
  return dimensions;
}

TypeMap part_of_array(const Constructor& made, int depth) {
  std::vector<Dimension> dimensions = made.combiner == MPI_COMBINER_SUBARRAY
                                          ? subarray_dimensions(made.numbers)
                                          : darray_dimensions(made.numbers);
  if (made.numbers.back() == MPI_ORDER_C) std::ranges::reverse(dimensions);
  Element element = element_of(made.types[0], depth);
  for (const Dimension& dimension : dimensions) element = dimension.of(element);
  return element.map;
}

std::optional<TypeMap> decode(MPI_Datatype type, int depth) {
  const Constructor made(type);
  const std::vector<MPI_Count>& numbers = made.numbers;
  switch (made.combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED: return element_of(made.types[0], depth).map;
    case MPI_COMBINER_CONTIGUOUS: return element_of(made.types[0], depth).times(numbers[0]);
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR: {
      const Element element = element_of(made.types[0], depth);
      const MPI_Aint unit = made.combiner == MPI_COMBINER_VECTOR ? element.extent : 1;
      return element.times(numbers[1]).repeated(numbers[0], numbers[2] * unit);
    }
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
    case MPI_COMBINER_STRUCT: return listed_blocks(made, depth);
    case MPI_COMBINER_SUBARRAY:
    case MPI_COMBINER_DARRAY: return part_of_array(made, depth);
    default: return std::nullopt;
  }
}

Element element_of(MPI_Datatype type, int depth) {
  const auto bytes = static_cast<MPI_Count>(bytes_in(1, type));
  const bool decodes = bytes > 0 && depth < deepest_type && is_derived(combiner_of(type));
  const std::optional<TypeMap> map = decodes ? decode(type, depth + 1) : std::nullopt;
  return {map.value_or(TypeMap(bytes)), extent_of(type)};
}

int new_element_key() {
  const auto copy_nothing = [](MPI_Datatype, int, void*, void*, void*, int* copied) {
    *copied = 0;
    return MPI_SUCCESS;
  };
  const auto destroy = [](MPI_Datatype, int, void* element, void*) {
    delete static_cast<Element*>(element);
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  REAL(Type_create_keyval)(copy_nothing, destroy, &key, nullptr);
  return key;
}

/// A derived type is decoded once. The result is kept as an attribute, which MPI deletes with the
/// type.
Element remembered_element_of(MPI_Datatype type) {
  static const int key = new_element_key();
  Element* element = nullptr;
  if (ask(REAL(Type_get_attr), type, key, static_cast<void*>(&element)) == 0) {
    element = new Element(element_of(type, 0));
    REAL(Type_set_attr)(type, key, element);
  }
  return *element;
}

}  // namespace

TypeMap TypeMap::of(MPI_Count count, MPI_Datatype type) {
  if (count == 0) return {};
  return (is_derived(combiner_of(type)) ? remembered_element_of(type) : element_of(type, 0))
      .times(count);
}

void TypeMap::append(const TypeMap& next, MPI_Aint offset) {
  if (next.bytes_ == 0) return;
  if (bytes_ == 0) first_ = last_ = low_ = high_ = offset + next.first_;
  add_gaps(1, offset + next.first_ - last_);
  bytes_ += next.bytes_;
  gaps_ += next.gaps_;
  gap_bytes_ += next.gap_bytes_;
  last_ = offset + next.last_;
  low_ = std::min(low_, offset + next.low_);
  high_ = std::max(high_, offset + next.high_);
}

TypeMap TypeMap::repeated(MPI_Count count, MPI_Aint stride) const {
  if (count == 0 || bytes_ == 0) return {};
  const MPI_Aint shift = (count - 1) * stride;
  TypeMap all = *this;
  all.bytes_ *= count;
  all.gaps_ *= count;
  all.gap_bytes_ *= count;
  all.add_gaps(count - 1, first_ + stride - last_);
  all.last_ += shift;
  (shift < 0 ? all.low_ : all.high_) += shift;
  return all;
}

void TypeMap::add_gaps(MPI_Count count, MPI_Aint gap) {
  if (gap == 0) return;
  gaps_ += count;
  gap_bytes_ += count * std::min(std::abs(gap), longest_gap_in_lines);
}

recording::BlockLayout TypeMap::layout() const {
  if (gaps_ == 0) return {};
  // Blocks may lie in each other's gaps, as the columns of a matrix do.
  const MPI_Count unused = std::clamp<MPI_Count>(high_ - low_ - bytes_, 0, gap_bytes_);
  return {static_cast<std::uint32_t>(std::min<MPI_Count>(bytes_ / (gaps_ + 1), UINT32_MAX)),
          static_cast<std::uint32_t>(unused / gaps_)};
}

}  // namespace shmsim::pmpi
