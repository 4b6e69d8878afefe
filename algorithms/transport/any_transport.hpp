// A transport whose type is erased, for code that is not a template: collectives that send
// messages, windows and benchmarks. transport.hpp and card.hpp describe the operations.
#pragma once

#include <any>

#include "shmsim/algorithms/transport.hpp"
#include "shmsim/algorithms/transport/card.hpp"

namespace shmsim {

class AnyTransport {
 public:
  virtual ~AnyTransport() = default;

  /// The transport itself, or null if it is not a `T`. With it, an algorithm that is a template
  /// runs without virtual calls.
  template <Transport T>
  T* target() const {
    T* const* found = std::any_cast<T*>(&target_);
    return found != nullptr ? *found : nullptr;
  }

  virtual int rank() const = 0;
  virtual int size() const = 0;
  virtual Location location(int rank) const = 0;
  virtual Instant now() const = 0;
  virtual void compute(Duration duration) = 0;
  virtual void charge(Cycles cycles) = 0;

  virtual Bytes allocate(std::size_t bytes, Content content) = 0;
  virtual void deallocate(Bytes block) = 0;
  virtual Content content(const std::byte* address) const = 0;
  virtual Bytes allocate_shared(const Group& group, std::size_t bytes, Home home,
                                std::string_view label) = 0;
  virtual void deallocate_shared(Bytes block) = 0;

  // A memory order has to be a compile-time constant. Here loads acquire, stores release, atomics
  // do both, and the fence is a full one.
  virtual std::uint64_t load(const Word* word) = 0;
  virtual void store(Word* word, std::uint64_t value) = 0;
  virtual std::uint64_t apply(Word* word, Atomic atomic) = 0;
  virtual std::uint64_t wait_while(const Word* word, std::uint64_t value) = 0;
  virtual void fence() = 0;

  // These two first charge `overhead`, which saves their callers a second virtual call.
  virtual void copy(std::byte* to, ConstBytes from, Cycles overhead = {}) = 0;
  virtual void combine(std::byte* to, ConstBytes left, ConstBytes right, Type type,
                       const Reduction& reduction, Cycles overhead = {}) = 0;

  virtual bool has_cma() const = 0;
  virtual void read_remote(Bytes to, int rank, RemoteAddress from) = 0;
  virtual void write_remote(int rank, RemoteAddress to, ConstBytes from) = 0;
  /// Returns null without XPMEM.
  virtual std::byte* map_remote(int rank, RemoteAddress address, std::size_t bytes) = 0;

  // The network card's, so only for a job on several nodes.
  virtual void register_pages(std::size_t pages) = 0;
  virtual void post(const RemoteAccess& access) = 0;

 protected:
  std::any target_;
};

template <Transport T>
class ErasedTransport final : public AnyTransport {
 public:
  explicit ErasedTransport(T& transport) : transport_(transport) { target_ = &transport; }

  int rank() const override { return transport_.rank(); }
  int size() const override { return transport_.size(); }
  Location location(int rank) const override { return transport_.location(rank); }
  Instant now() const override { return transport_.now(); }
  void compute(Duration duration) override { transport_.compute(duration); }
  void charge(Cycles cycles) override { transport_.charge(cycles); }

  Bytes allocate(std::size_t bytes, Content content) override {
    return transport_.allocate(bytes, content);
  }
  void deallocate(Bytes block) override { transport_.deallocate(block); }
  Content content(const std::byte* address) const override { return transport_.content(address); }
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
  std::uint64_t wait_while(const Word* word, std::uint64_t value) override {
    return transport_.wait_while(word, value);
  }
  void fence() override { transport_.fence(seq_cst); }

  void copy(std::byte* to, ConstBytes from, Cycles overhead) override {
    transport_.charge(overhead);
    transport_.copy(to, from);
  }
  void combine(std::byte* to, ConstBytes left, ConstBytes right, Type type,
               const Reduction& reduction, Cycles overhead) override {
    transport_.charge(overhead);
    transport_.combine(to, left, right, type, reduction);
  }

  bool has_cma() const override { return transport_.has_cma(); }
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
  T& transport_;
};

}  // namespace shmsim
