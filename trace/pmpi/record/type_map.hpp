// The contiguous blocks of a datatype, summed up as far as they decide the cost of packing.
#pragma once

#include "recorder.hpp"

namespace shmsim::pmpi {

class TypeMap {
 public:
  TypeMap() = default;
  /// One block.
  explicit TypeMap(MPI_Count bytes) : bytes_(bytes), last_(bytes), high_(bytes) {}
  /// Does not look at the type if the count is 0.
  static TypeMap of(MPI_Count count, MPI_Datatype type);

  /// Adds the blocks of `next`, displaced by `offset`.
  void append(const TypeMap& next, MPI_Aint offset);
  TypeMap repeated(MPI_Count count, MPI_Aint stride) const;

  std::uint64_t bytes() const { return bytes_; }
  std::uint64_t lowest_address(const void* buffer) const { return address_of(buffer) + low_; }
  recording::BlockLayout layout() const;

 private:
  void add_gaps(MPI_Count count, MPI_Aint gap);

  MPI_Count bytes_ = 0;
  MPI_Count gaps_ = 0;
  MPI_Count gap_bytes_ = 0;  // Those in the cache lines of the data.
  // Where packing begins and ends. The blocks may be in any order.
  MPI_Aint first_ = 0;
  MPI_Aint last_ = 0;
  // The bounds of the data.
  MPI_Aint low_ = 0;
  MPI_Aint high_ = 0;
};

/// Returns the message with the address, size and layout of its data.
inline Action with_data(Action message, const void* buffer, MPI_Count count, MPI_Datatype type) {
  const TypeMap map = TypeMap::of(count, type);
  message.bytes = map.bytes();
  message.address = map.lowest_address(buffer);
  message.layout = map.layout();
  return message;
}

}  // namespace shmsim::pmpi
