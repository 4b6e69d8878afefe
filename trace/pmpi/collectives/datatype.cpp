#include "datatype.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include "shmsim/base/units.hpp"
#include "type_queries.hpp"

namespace shmsim::pmpi {
namespace {

/// The type from which a contiguous or duplicated type was derived.
MPI_Datatype old_type_of(MPI_Datatype type) {
  int count = 0;
  MPI_Aint address = 0;
#if MPI_VERSION >= 4
  MPI_Count large_count = 0;
  return ask<MPI_Datatype>(REAL(Type_get_contents_c), type, 1, 1, 1, 1, &count, &address,
                           &large_count);
#else
  return ask<MPI_Datatype>(REAL(Type_get_contents), type, 1, 1, 1, &count, &address);
#endif
}

MPI_Datatype new_type_of_bytes(std::size_t bytes) {
  auto gibibyte = ask<MPI_Datatype>(REAL(Type_contiguous), static_cast<int>(gib), MPI_BYTE);
  const std::array counts{static_cast<int>(bytes / gib), static_cast<int>(bytes % gib)};
  const std::array<MPI_Aint, 2> offsets{0, static_cast<MPI_Aint>(bytes - bytes % gib)};
  const std::array types{gibibyte, MPI_BYTE};
  auto whole =
      ask<MPI_Datatype>(REAL(Type_create_struct), 2, counts.data(), offsets.data(), types.data());
  REAL(Type_commit)(&whole);
  REAL(Type_free)(&gibibyte);
  return whole;
}

/// MPI_Pack counts bytes in an int, and MPICH 4.0's refuses MPI_BOTTOM. A message from this rank to
/// itself has neither limit.
void convert_by_message(Direction direction, void* address, int count, MPI_Datatype type,
                        Bytes packed) {
  // A split, unlike a dup, runs none of the application's attribute callbacks.
  static const auto self = ask<MPI_Comm>(REAL(Comm_split), MPI_COMM_SELF, 0, 0);
  MPI_Datatype bytes = new_type_of_bytes(packed.size());
  if (direction == Direction::pack) {
    REAL(Sendrecv)(address, count, type, 0, 0, packed.data(), 1, bytes, 0, 0, self,
                   MPI_STATUS_IGNORE);
  } else {
    REAL(Sendrecv)(packed.data(), 1, bytes, 0, 0, address, count, type, 0, 0, self,
                   MPI_STATUS_IGNORE);
  }
  REAL(Type_free)(&bytes);
}

// Within a node, the packed format of both Open MPI and MPICH is just the data, with no header.
void convert_part(Direction direction, void* address, int count, MPI_Datatype type, Bytes packed) {
  const auto bytes = static_cast<int>(packed.size());
  int position = 0;
  if (address == MPI_BOTTOM || packed.size() > INT_MAX) {
    convert_by_message(direction, address, count, type, packed);
  } else if (direction == Direction::pack) {
    REAL(Pack)(address, count, type, packed.data(), bytes, &position, MPI_COMM_SELF);
  } else {
    REAL(Unpack)(packed.data(), bytes, &position, address, count, type, MPI_COMM_SELF);
  }
}

}  // namespace

Layout layout_of(MPI_Datatype type) {
  const int combiner = combiner_of(type);
  if (!is_derived(combiner)) {
    const bool has_gaps = extent_of(type) != static_cast<MPI_Aint>(bytes_in(1, type));
    return has_gaps ? Layout::scattered : Layout::predefined;
  }
  if (combiner != MPI_COMBINER_CONTIGUOUS && combiner != MPI_COMBINER_DUP) return Layout::scattered;
  MPI_Datatype old_type = old_type_of(type);
  const Layout old_layout = layout_of(old_type);
  if (is_derived(combiner_of(old_type))) REAL(Type_free)(&old_type);
  return old_layout == Layout::scattered ? Layout::scattered : Layout::contiguous;
}

void convert(Direction direction, const Elements& elements, Bytes packed) {
  if (packed.empty()) return;
  const std::size_t element_bytes = packed.size() / elements.count;
  const std::size_t most = std::max<std::size_t>(INT_MAX / element_bytes, 1);
  const MPI_Aint extent = extent_of(elements.type);
  for (std::size_t done = 0; done < elements.count; done += most) {
    const std::size_t count = std::min(most, elements.count - done);
    convert_part(direction,
                 elements.address + (elements.first + static_cast<MPI_Aint>(done)) * extent,
                 static_cast<int>(count), elements.type,
                 packed.subspan(done * element_bytes, count * element_bytes));
  }
}

}  // namespace shmsim::pmpi
