// An application's buffer as plain bytes.
//
// Ranks may describe the same data by different datatypes, so a rank with a predefined type cannot
// know that another's is derived. Finding out would cost a collective for each call. A rank
// therefore never leaves a call to the real library because of its type, but packs its own data if
// necessary.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "datatype.hpp"
#include "shmsim/algorithms/call.hpp"

namespace shmsim::pmpi {

/// Thrown before a call communicates. The real library then gets the call, and reports the error.
struct InvalidArgument : std::exception {};

[[noreturn]] void refuse_argument();

inline void require(bool is_valid) {
  if (!is_valid) [[unlikely]] {
    refuse_argument();
  }
}

/// The constructors throw InvalidArgument.
class Buffer {
 public:
  /// A buffer of `blocks` consecutive blocks, each of `count` elements.
  Buffer(const void* address, MPI_Count count, MPI_Datatype type, int blocks = 1)
      : address_(static_cast<std::byte*>(const_cast<void*>(address))), type_(type) {
    if (count == 0) return;
    require(count > 0 && address != MPI_IN_PLACE);
    const Layout layout = measure_type();
    require(address != nullptr || layout != Layout::predefined);
    blocks_ = Blocks::equal(count * element_bytes_);
    bytes_ = {address_, blocks * blocks_.block_bytes()};
    if (layout == Layout::scattered) stage_whole(count * blocks);
  }

  /// A buffer of one of MPI's vector variants, with `int` or large counts.
  template <class Count, class Displacement>
  Buffer(const void* address, const Count* counts, const Displacement* displacements,
         MPI_Datatype type, int blocks);

  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  const Blocks& blocks() const { return blocks_; }

  /// Returns the bytes for reading, after packing the application's data if necessary.
  Bytes filled() {
    if (staging_) convert_runs(Direction::pack);
    return bytes_;
  }
  /// Returns the bytes for writing. Call `deliver` afterwards.
  Bytes bytes() const { return bytes_; }
  /// Unpacks what was written into the application's buffer, if necessary.
  void deliver() {
    if (staging_) convert_runs(Direction::unpack);
  }

 private:
  /// Consecutive elements.
  struct Run {
    MPI_Aint first;
    std::size_t count;
  };

  /// The packed copy of a buffer that is not plain bytes.
  struct Staging {
    std::vector<Run> runs;
    std::vector<std::byte> bytes;
  };

  Layout measure_type() {
    if (type_ != last_predefined_type) return ask_about_type();
    element_bytes_ = last_predefined_bytes;
    return Layout::predefined;
  }
  Layout ask_about_type();
  void stage_whole(MPI_Count count);
  void stage(std::vector<Run> runs);
  void convert_runs(Direction direction);

  /// Caches the last predefined type's size. This is safe because its handle is never reused.
  static inline MPI_Datatype last_predefined_type{};
  static inline std::size_t last_predefined_bytes = 0;

  std::byte* address_;
  MPI_Datatype type_;
  std::size_t element_bytes_ = 0;
  Bytes bytes_;
  Blocks blocks_;
  std::vector<Extent> extents_;
  std::unique_ptr<Staging> staging_;
};

template <class Count, class Displacement>
Buffer::Buffer(const void* address, const Count* counts, const Displacement* displacements,
               MPI_Datatype type, int blocks)
    : address_(static_cast<std::byte*>(const_cast<void*>(address))), type_(type) {
  require(counts != nullptr && displacements != nullptr && address != MPI_IN_PLACE);
  const auto [least, most] = std::ranges::minmax(std::span(counts, blocks));
  require(least >= 0);
  const bool must_stage = most > 0 && (measure_type() == Layout::scattered ||
                                       std::ranges::min(std::span(displacements, blocks)) < 0);
  std::vector<Run> runs;
  std::size_t end = 0;
  extents_.reserve(blocks);
  for (int block = 0; block < blocks; ++block) {
    const auto count = static_cast<std::size_t>(counts[block]);
    extents_.push_back({must_stage || count == 0 ? end : displacements[block] * element_bytes_,
                        count * element_bytes_});
    end = std::max(end, extents_.back().end());
    if (must_stage) runs.push_back({displacements[block], count});
  }
  blocks_ = Blocks::varying(extents_);
  bytes_ = {address_, end};
  if (must_stage) stage(std::move(runs));
}

}  // namespace shmsim::pmpi
