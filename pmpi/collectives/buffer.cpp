#include "buffer.hpp"

#include <algorithm>
#include <climits>

#include "shmsim/base/errors.hpp"

namespace shmsim::pmpi {
namespace {

MPI_Aint extent_of(MPI_Datatype type) {
  MPI_Aint lower_bound = 0;
  return ask<MPI_Aint>(PMPI_Type_get_extent, type, &lower_bound);
}

}  // namespace

Buffer::Buffer(const void* address, const int* counts, const int* displacements, MPI_Datatype type,
               int blocks)
    : address_(static_cast<std::byte*>(const_cast<void*>(address))), type_(type) {
  const bool plain = measure_type() && std::ranges::min(std::span(displacements, blocks)) >= 0;
  std::vector<Run> runs;
  std::size_t end = 0;
  for (int block = 0; block < blocks; ++block) {
    extents_.push_back({plain && counts[block] > 0 ? displacements[block] * element_bytes_ : end,
                        counts[block] * element_bytes_});
    end = std::max(end, extents_.back().end());
    if (!plain) runs.push_back({displacements[block], static_cast<std::size_t>(counts[block])});
  }
  blocks_ = Blocks::varying(extents_);
  bytes_ = {address_, end};
  if (!plain) stage(std::move(runs));
}

bool Buffer::ask_about_type() {
  element_bytes_ = bytes_in(1, type_);
  int unused = 0;
  if (ask(PMPI_Type_get_envelope, type_, &unused, &unused, &unused) != MPI_COMBINER_NAMED ||
      extent_of(type_) != static_cast<MPI_Aint>(element_bytes_)) {
    return false;
  }
  last_plain_type = type_;
  last_plain_bytes = element_bytes_;
  return true;
}

void Buffer::stage(std::vector<Run> runs) {
  runs_ = std::move(runs);
  staged_.resize(bytes_.size());
  bytes_ = staged_;
}

// Within a node, both libraries pack to the bare bytes. They count those in an int.
void Buffer::convert(Direction direction) {
  const std::size_t most = INT_MAX / element_bytes_;
  if (most == 0) throw RunError("one element of a derived type has more than 2 GiB");
  const MPI_Aint extent = extent_of(type_);
  std::byte* packed = staged_.data();
  for (const auto& [first, count] : runs_) {
    for (std::size_t done = 0; done < count; done += most) {
      std::byte* own = address_ + (first + static_cast<MPI_Aint>(done)) * extent;
      const int elements = static_cast<int>(std::min(most, count - done));
      const int bytes = static_cast<int>(elements * element_bytes_);
      int position = 0;
      if (direction == Direction::pack) {
        PMPI_Pack(own, elements, type_, packed, bytes, &position, MPI_COMM_SELF);
      } else {
        PMPI_Unpack(packed, bytes, &position, own, elements, type_, MPI_COMM_SELF);
      }
      packed += bytes;
    }
  }
}

}  // namespace shmsim::pmpi
