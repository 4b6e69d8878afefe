// What the preloaded collectives need to know about an application's datatypes.
#pragma once

#include "interpose.hpp"
#include "shmsim/algorithms/memory.hpp"

namespace shmsim::pmpi {

enum class Layout : std::uint8_t {
  predefined,  ///< Without gaps.
  contiguous,  ///< Derived, and its elements lie in memory as they would be packed.
  scattered,   ///< Anything else.
};

Layout layout_of(MPI_Datatype type);

/// Elements of one type in an application's buffer.
struct Elements {
  std::byte* address;  ///< May be MPI_BOTTOM.
  MPI_Datatype type;
  MPI_Aint first;
  std::size_t count;
};

enum class Direction : std::uint8_t { pack, unpack };

/// Between the elements and `packed`, which has exactly their size.
void convert(Direction direction, const Elements& elements, Bytes packed);

}  // namespace shmsim::pmpi
