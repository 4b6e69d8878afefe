// What the preloaded collectives need to know about an application's datatypes.
#pragma once

#include "interpose.hpp"
#include "shmsim/algorithms/transport/memory.hpp"

namespace shmsim::pmpi {

enum class Layout : std::uint8_t {
  predefined,  ///< A predefined type without gaps.
  contiguous,  ///< A derived type whose memory layout equals its packed form.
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

/// Packs the elements into `packed`, or unpacks them from it. It must have exactly their size.
void convert(Direction direction, const Elements& elements, Bytes packed);

}  // namespace shmsim::pmpi
