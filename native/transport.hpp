// The native transport, which performs each operation on the real hardware.
// algorithms/transport.hpp describes the operations.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/transport.hpp"
#include "shmsim/native/cma.hpp"
#include "shmsim/native/copy.hpp"
#include "shmsim/native/job.hpp"
#include "shmsim/native/shared_memory.hpp"
#include "shmsim/native/waiter.hpp"

namespace shmsim {
class Endpoint;
struct Messaging;
struct QueueDesign;
}  // namespace shmsim

namespace shmsim::native {

class Transport {
 public:
  class Poller;

  /// Collective: attaches this process to the others of its job.
  explicit Transport(const Job& job);

  int rank() const { return rank_; }
  int size() const { return static_cast<int>(locations_.size()); }
  Location location(int rank) const { return locations_[rank]; }
  Instant now() const { return Instant(Clock::now() - start_); }
  /// Whether ranks may have to share a core.
  bool is_oversubscribed() const { return waiter_.oversubscribed(); }

  static Bytes allocate(std::size_t bytes, Content content);
  static void deallocate(Bytes block);
  static Content content(const std::byte* /*address*/) { return Content::real; }
  Bytes allocate_shared(const Group& group, std::size_t bytes, Home home, std::string_view label) {
    return shared_memory_.allocate(group, bytes, forced_home_.value_or(home), label);
  }
  static void deallocate_shared(Bytes block) { deallocate(block); }
  /// If there is a home, it replaces the one that each later shared allocation asks for.
  void force_home(std::optional<Home> home) { forced_home_ = home; }

  // These must be inlined, because GCC treats a memory order that is not a compile-time constant as
  // seq_cst.
  [[gnu::always_inline]] static std::uint64_t load(const Word* word, std::memory_order order) {
    return atomic(word).load(order);
  }
  [[gnu::always_inline]] static void store(Word* word, std::uint64_t value,
                                           std::memory_order order) {
    atomic(word).store(value, order);
  }
  [[gnu::always_inline]] static std::uint64_t exchange(Word* word, std::uint64_t value,
                                                       std::memory_order order) {
    return atomic(word).exchange(value, order);
  }
  [[gnu::always_inline]] static std::uint64_t fetch_add(Word* word, std::uint64_t value,
                                                        std::memory_order order) {
    return atomic(word).fetch_add(value, order);
  }
  [[gnu::always_inline]] static std::uint64_t compare_exchange(Word* word, std::uint64_t expected,
                                                               std::uint64_t desired,
                                                               std::memory_order order) {
    atomic(word).compare_exchange_strong(expected, desired, order);
    return expected;
  }
  [[gnu::always_inline]] static void fence(std::memory_order order) {
#ifdef __x86_64__
    // GCC's fence is a locked operation on the top of the stack, which delays a return that reads
    // its address from there. This uses a word below the stack pointer instead.
    if (order == seq_cst) {
      asm volatile("lock orq $0, -64(%%rsp)" ::: "memory", "cc");
      return;
    }
#endif
    std::atomic_thread_fence(order);
  }
  static void prefetch(const std::byte* address) { __builtin_prefetch(address); }
  std::uint64_t wait_while(const Word* word, std::uint64_t value) {
    std::uint64_t seen = value;
    waiter_.until([&] { return (seen = load(word, acquire)) != value; });
    return seen;
  }

  static void copy(std::byte* to, ConstBytes from, Stores stores = Stores::plain) {
    if (stores == Stores::plain) {
      copy_plain(to, from);
    } else {
      copy_streaming(to, from);
    }
  }
  static void combine(std::byte* to, ConstBytes left, ConstBytes right, Type type,
                      const Reduction& reduction) {
    reduction.apply(type, to, left.data(), right.data(), left.size());
  }

  bool has_cma() const { return cma_.refusal() == 0; }
  /// The value to pass to `explain_cma_refusal`.
  int cma_refusal() const { return cma_.refusal(); }
  void read_remote(Bytes to, int rank, RemoteAddress from) const { cma_.read(to, rank, from); }
  void write_remote(int rank, RemoteAddress to, ConstBytes from) const {
    cma_.write(rank, to, from);
  }
  static bool has_xpmem() { return false; }
  [[noreturn]] static std::byte* map_remote(int rank, RemoteAddress from, std::size_t bytes);

  void compute(Duration duration) const;
  static void charge(Cycles /*cycles*/) {}
  static void end_train(double /*packets*/) {}

 private:
  using Clock = std::chrono::steady_clock;

  int rank_;
  std::vector<Location> locations_;
  Clock::time_point start_;
  Waiter waiter_;
  SharedMemory shared_memory_;
  Cma cma_;
  std::optional<Home> forced_home_;
};

class Transport::Poller {
 public:
  Poller(Transport& transport, int keys) : waiter_(&transport.waiter_), positions_(keys, absent) {
    watched_.reserve(keys);
  }

  void watch(int key, const Word* word, std::uint64_t idle) {
    if (positions_[key] == absent) {
      positions_[key] = watched_.size();
      watched_.emplace_back();
    }
    watched_[positions_[key]] = {word, idle, key};
  }

  void forget(int key) {
    const std::size_t position = positions_[key];
    if (position == absent) return;
    watched_[position] = watched_.back();
    positions_[watched_.back().key] = position;
    positions_[key] = absent;
    watched_.pop_back();
  }

  std::optional<Change> poll() {
    const std::optional<Change> change = scan();
    // The caller may be polling in a loop, while the rank that it waits for needs this core.
    if (!change && waiter_->oversubscribed()) waiter_->yield(/*is_new_wait=*/true);
    return change;
  }

  Change wait() {
    return *waiter_->until([this] { return scan(); });
  }

 private:
  struct Watched {
    const Word* word;
    std::uint64_t idle;
    int key;
  };
  static constexpr std::size_t absent = -1;

  std::optional<Change> scan() {
    std::size_t position = next_;
    for (std::size_t left = watched_.size(); left > 0; --left, ++position) {
      if (position >= watched_.size()) position = 0;
      const Watched& watched = watched_[position];
      if (const std::uint64_t value = load(watched.word, acquire); value != watched.idle) {
        next_ = position + 1;
        return Change{watched.key, value};
      }
    }
    return std::nullopt;
  }

  Waiter* waiter_;
  std::vector<Watched> watched_;        // Dense, so that a scan skips nothing.
  std::vector<std::size_t> positions_;  // Each key's index in `watched_`.
  std::size_t next_ = 0;
};

static_assert(shmsim::Transport<Transport>);

/// Creates a rank's point-to-point layer on the queue design that `messaging` names. Collective
/// over the job.
std::unique_ptr<Endpoint> make_endpoint(Transport& transport, const Messaging& messaging);

/// For `add_built_in_queues`.
void add_queue_factories(std::vector<QueueDesign>& designs);

}  // namespace shmsim::native
