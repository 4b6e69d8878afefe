// A rank's temporary memory. As with malloc, successive allocations are likely to reuse a block.
#pragma once

#include <array>
#include <bit>
#include <vector>

#include "shmsim/algorithms/config/messaging.hpp"
#include "shmsim/algorithms/transport/any_transport.hpp"

namespace shmsim {

class ScratchPool {
 public:
  ScratchPool(AnyTransport& transport, const Messaging& messaging)
      : transport_(transport),
        overhead_(messaging.overheads.local),
        mmap_threshold_(messaging.mmap_threshold) {}
  ScratchPool(const ScratchPool&) = delete;
  ScratchPool& operator=(const ScratchPool&) = delete;
  ~ScratchPool() {
    for (const Bytes block : kept_) transport_.deallocate(block);
  }

  Bytes allocate(std::size_t bytes, Content content) {
    if (bytes == 0) return {};
    transport_.charge(overhead_);
    if (bytes >= mmap_threshold_) return transport_.allocate(bytes, content);
    if (free_blocks(bytes, content).empty()) {
      kept_.push_back(transport_.allocate(page_bytes << size_class(bytes), content));
      if (transport_.content(kept_.back().data()) != content) all_is_real_ = true;
      free_blocks(bytes, content).push_back(kept_.back().data());
    }
    auto& blocks = free_blocks(bytes, content);
    const Bytes block{blocks.back(), bytes};
    blocks.pop_back();
    return block;
  }

  void deallocate(Bytes block) {
    if (block.empty()) return;
    if (block.size() >= mmap_threshold_) {
      transport_.deallocate(block);
    } else {
      free_blocks(block.size(), transport_.content(block.data())).push_back(block.data());
    }
  }

 private:
  /// Blocks of class n have 2^n pages.
  static std::size_t size_class(std::size_t bytes) {
    return std::bit_width((bytes - 1) / page_bytes);
  }

  std::vector<std::byte*>& free_blocks(std::size_t bytes, Content content) {
    auto& classes = free_[static_cast<std::size_t>(all_is_real_ ? Content::real : content)];
    if (classes.size() <= size_class(bytes)) classes.resize(size_class(bytes) + 1);
    return classes[size_class(bytes)];
  }

  AnyTransport& transport_;
  Cycles overhead_;
  std::size_t mmap_threshold_;
  bool all_is_real_ = false;  // The transport gave real memory when asked for timing-only.
  std::vector<Bytes> kept_;
  // Indexed by content, and then by size class.
  std::array<std::vector<std::vector<std::byte*>>, 2> free_;
};

}  // namespace shmsim
