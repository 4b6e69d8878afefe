// The part of an endpoint that depends on the type of its transport.
#pragma once

#include <array>
#include <bit>
#include <vector>

#include "shmsim/algorithms/config/messaging.hpp"
#include "shmsim/algorithms/p2p/serving_endpoint.hpp"

namespace shmsim {

template <Transport T>
class EndpointOn : public ServingEndpoint {
 public:
  EndpointOn(T& transport, const Messaging& messaging)
      : transport_(transport), messaging_(messaging), cma_(messaging.cma && transport.has_cma()) {}
  EndpointOn(const EndpointOn&) = delete;
  EndpointOn& operator=(const EndpointOn&) = delete;
  ~EndpointOn() override {
    for (const Bytes block : kept_) transport_.deallocate(block);
  }

  T& transport() const { return transport_; }

  /// Like the transport's `wait_while`, but makes progress on messages while it waits.
  virtual std::uint64_t wait_while(const Word* word, std::uint64_t value) = 0;

  int rank() const final { return transport_.rank(); }
  int size() const final { return transport_.size(); }
  Location location(int rank) const final { return transport_.location(rank); }
  Instant now() final { return transport_.now(); }
  Bytes allocate(std::size_t bytes, Content content) final {
    return transport_.allocate(bytes, content);
  }
  void deallocate(Bytes block) final { transport_.deallocate(block); }
  Content content(const std::byte* address) const final { return transport_.content(address); }
  void copy(std::byte* to, ConstBytes from) final {
    transport_.charge(messaging_.overheads.local);
    transport_.copy(to, from);
  }
  void combine(std::byte* to, ConstBytes left, ConstBytes right, Type type,
               const Reduction& reduction) final {
    transport_.charge(messaging_.overheads.local);
    transport_.combine(to, left, right, type, reduction);
  }
  void compute(Duration duration) final { transport_.compute(duration); }
  void charge(Cycles cycles) final { transport_.charge(cycles); }
  bool uses_cma() const final { return cma_; }

  Bytes allocate_scratch(std::size_t bytes, Content content) final {
    if (bytes == 0) return {};
    transport_.charge(messaging_.overheads.local);
    if (bytes >= messaging_.mmap_threshold) return transport_.allocate(bytes, content);
    if (spare_blocks(bytes, content).empty()) {
      kept_.push_back(transport_.allocate(page_bytes << size_class(bytes), content));
      if (transport_.content(kept_.back().data()) != content) all_is_real_ = true;
      spare_blocks(bytes, content).push_back(kept_.back().data());
    }
    auto& spare = spare_blocks(bytes, content);
    const Bytes block{spare.back(), bytes};
    spare.pop_back();
    return block;
  }

  void free_scratch(Bytes block) final {
    if (block.empty()) return;
    if (block.size() >= messaging_.mmap_threshold) {
      transport_.deallocate(block);
    } else {
      spare_blocks(block.size(), transport_.content(block.data())).push_back(block.data());
    }
  }

 protected:
  T& transport_;
  const Messaging messaging_;

 private:
  /// Blocks of class n have 2^n pages.
  static std::size_t size_class(std::size_t bytes) {
    return std::bit_width((bytes - 1) / page_bytes);
  }

  std::vector<std::byte*>& spare_blocks(std::size_t bytes, Content content) {
    auto& classes = spare_[static_cast<std::size_t>(all_is_real_ ? Content::real : content)];
    if (classes.size() <= size_class(bytes)) classes.resize(size_class(bytes) + 1);
    return classes[size_class(bytes)];
  }

  bool cma_;
  bool all_is_real_ = false;  // The transport gave real memory when asked for timing-only.
  std::vector<Bytes> kept_;
  // Free blocks, indexed by content and then by size class.
  std::array<std::vector<std::vector<std::byte*>>, 2> spare_;
};

}  // namespace shmsim
