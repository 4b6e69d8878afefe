// An application's buffer as plain bytes.
//
// Ranks may describe the same data by different types, so one with a plain type cannot know that
// another's is derived. Asking would cost a collective for each call. So nobody falls back for a
// type's sake: a rank packs its own data if it has to.
#pragma once

#include <vector>

#include "interpose.hpp"
#include "shmsim/algorithms/call.hpp"

namespace shmsim::pmpi {

class Buffer {
 public:
  /// `blocks` of `count` elements, back to back.
  Buffer(const void* address, int count, MPI_Datatype type, int blocks = 1)
      : address_(static_cast<std::byte*>(const_cast<void*>(address))), type_(type) {
    if (count == 0) return;
    const bool plain = measure_type();
    blocks_ = Blocks::equal(count * element_bytes_);
    bytes_ = {address_, blocks * blocks_.block_bytes()};
    if (!plain) stage({{0, std::size_t{1} * count * blocks}});
  }

  /// MPI's vector forms.
  Buffer(const void* address, const int* counts, const int* displacements, MPI_Datatype type,
         int blocks);

  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  const Blocks& blocks() const { return blocks_; }

  /// With the application's data.
  Bytes filled() {
    if (!staged_.empty()) convert(Direction::pack);
    return bytes_;
  }
  Bytes room() const { return bytes_; }
  /// Hands what is in the room to the application.
  void deliver() {
    if (!staged_.empty()) convert(Direction::unpack);
  }

 private:
  /// Of elements.
  struct Run {
    MPI_Aint first;
    std::size_t count;
  };
  enum class Direction : std::uint8_t { pack, unpack };

  /// Returns whether it is predefined and has no gaps.
  bool measure_type() {
    if (type_ != last_plain_type) return ask_about_type();
    element_bytes_ = last_plain_bytes;
    return true;
  }
  bool ask_about_type();
  void stage(std::vector<Run> runs);
  void convert(Direction direction);

  /// The handle of a predefined type is never reused.
  static inline MPI_Datatype last_plain_type = MPI_BYTE;
  static inline std::size_t last_plain_bytes = 1;

  std::byte* address_;
  MPI_Datatype type_;
  std::size_t element_bytes_ = 0;
  Bytes bytes_;
  Blocks blocks_;
  std::vector<Extent> extents_;
  std::vector<Run> runs_;
  std::vector<std::byte> staged_;
};

}  // namespace shmsim::pmpi
