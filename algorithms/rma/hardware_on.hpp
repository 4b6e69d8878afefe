#pragma once

#include "shmsim/algorithms/p2p/endpoint_on.hpp"
#include "shmsim/algorithms/rma/hardware.hpp"

namespace shmsim::rma {

template <Transport T>
class HardwareOn final : public Hardware {
 public:
  explicit HardwareOn(EndpointOn<T>& endpoint)
      : endpoint_(endpoint), transport_(endpoint.transport()) {}

  Bytes allocate_shared(const Group& group, std::size_t bytes, Home home,
                        std::string_view label) override {
    return transport_.allocate_shared(group, bytes, home, label);
  }
  void deallocate_shared(Bytes block) override { transport_.deallocate_shared(block); }

  std::uint64_t load(const Word* word) override { return transport_.load(word, acquire); }
  void store(Word* word, std::uint64_t value) override { transport_.store(word, value, release); }
  std::uint64_t apply(Word* word, Atomic atomic) override {
    if (!atomic.expected) return transport_.fetch_add(word, atomic.operand, acq_rel);
    return transport_.compare_exchange(word, *atomic.expected, atomic.operand, acq_rel);
  }
  std::uint64_t wait_while(const Word* word, std::uint64_t value, Waiting waiting) override {
    return waiting == Waiting::without_progress ? transport_.wait_while(word, value)
                                                : endpoint_.wait_while(word, value);
  }
  void fence() override { transport_.fence(seq_cst); }

  void copy(std::byte* to, ConstBytes from) override { transport_.copy(to, from); }
  void combine(std::byte* to, ConstBytes operand, Type type, const Reduction& reduction) override {
    transport_.combine(to, {to, operand.size()}, operand, type, reduction);
  }
  void read_remote(Bytes to, int rank, RemoteAddress from) override {
    transport_.read_remote(to, rank, from);
  }
  void write_remote(int rank, RemoteAddress to, ConstBytes from) override {
    transport_.write_remote(rank, to, from);
  }
  std::byte* map_remote(int rank, RemoteAddress address, std::size_t bytes) override {
    return transport_.has_xpmem() ? transport_.map_remote(rank, address, bytes) : nullptr;
  }

  void register_pages([[maybe_unused]] std::size_t pages) override {
    if constexpr (SpansNodes<T>) transport_.card().register_pages(pages);
  }
  void post([[maybe_unused]] const RemoteAccess& access) override {
    if constexpr (SpansNodes<T>) transport_.card().post(access);
  }

 private:
  EndpointOn<T>& endpoint_;
  T& transport_;
};

}  // namespace shmsim::rma
