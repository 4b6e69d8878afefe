// The transport interface: the operations that hardware and kernel offer to one rank.
//
// Queues, protocols and collectives are written once against this concept. `native::Transport`
// does each operation for real; `sim::Transport` charges it to a model of a machine.
//
// Memory from a transport must be accessed through that transport, because the simulator has to see
// every access. Pointers into it can be offset and compared, but not dereferenced. A rank's
// ordinary variables may be one side of a copy, and count as always in its cache.
//
// These operations work within one node. card.hpp has the operations between nodes.
#pragma once

#include <atomic>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>

#include "shmsim/algorithms/transport/group.hpp"
#include "shmsim/algorithms/transport/memory.hpp"
#include "shmsim/algorithms/transport/reduction.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/location.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim {

inline constexpr std::memory_order relaxed = std::memory_order_relaxed;
inline constexpr std::memory_order acquire = std::memory_order_acquire;
inline constexpr std::memory_order release = std::memory_order_release;
inline constexpr std::memory_order acq_rel = std::memory_order_acq_rel;
inline constexpr std::memory_order seq_cst = std::memory_order_seq_cst;

/// The key of a word that a poller found changed, and the value that it read with acquire order.
struct Change {
  int key;
  std::uint64_t value;
};

/// Scans several words in turn until one differs from its idle value. A poller is constructed from
/// the transport and the number of keys. It keeps reporting a change until that key is watched
/// again or forgotten. The next scan starts after that key, so that no word starves.
template <class P>
concept Poller = requires(P poller, int key, const Word* word, std::uint64_t idle) {
  poller.watch(key, word, idle);
  poller.forget(key);                                        // The key need not be watched.
  { poller.poll() } -> std::same_as<std::optional<Change>>;  // One pass.
  { poller.wait() } -> std::same_as<Change>;
};

template <class T>
concept HasRankAndClock = requires(T transport, int rank) {
  { transport.rank() } -> std::same_as<int>;
  { transport.size() } -> std::same_as<int>;
  { transport.location(rank) } -> std::convertible_to<Location>;
  { transport.now() } -> std::same_as<Instant>;
};

template <class T>
concept Allocates = requires(T transport, std::size_t bytes, Content content, Group group,
                             Home home, std::string_view label, Bytes block) {
  // Private memory: page-aligned, not initialised, and placed by first touch.
  { transport.allocate(bytes, content) } -> std::same_as<Bytes>;
  transport.deallocate(block);
  { transport.content(block.data()) } -> std::same_as<Content>;
  // Shared memory: page-aligned, zeroed and real. Allocation is collective over the group. Each
  // member may get a different address, so the memory must hold offsets, never pointers. It lasts
  // until the last member has deallocated it. The label names it in reports.
  { transport.allocate_shared(group, bytes, home, label) } -> std::same_as<Bytes>;
  transport.deallocate_shared(block);
};

template <class T>
concept HasControlWords = requires(T transport, Word* word, std::uint64_t value,
                                   std::memory_order order, const std::byte* address) {
  { transport.load(word, order) } -> std::same_as<std::uint64_t>;
  transport.store(word, value, order);
  // These three return the word's previous value.
  { transport.exchange(word, value, order) } -> std::same_as<std::uint64_t>;
  { transport.fetch_add(word, value, order) } -> std::same_as<std::uint64_t>;
  {
    transport.compare_exchange(word, /*expected*/ value, /*desired*/ value, order)
  } -> std::same_as<std::uint64_t>;
  transport.fence(order);
  // Starts to fetch a line for reading, without waiting for it.
  transport.prefetch(address);
  // Spins while the word equals `value`, then returns the new value with acquire order.
  { transport.wait_while(word, value) } -> std::same_as<std::uint64_t>;
  requires Poller<typename T::Poller> && std::constructible_from<typename T::Poller, T&, int>;
};

template <class T>
concept MovesPayload = requires(T transport, std::byte* to, ConstBytes from, Stores stores,
                                Type type, Reduction reduction) {
  // The two sides do not overlap. An empty copy does nothing, whatever its pointers.
  transport.copy(to, from);
  transport.copy(to, from, stores);
  // to = left op right, where `to` may be either operand.
  transport.combine(to, /*left*/ from, /*right*/ from, type, reduction);
};

template <class T>
concept HasSingleCopy = requires(T transport, int rank, RemoteAddress remote, Bytes to,
                                 ConstBytes from, std::size_t bytes) {
  // Cross-memory attach: the kernel copies, and the caller waits for it. `has_cma` gives the same
  // answer on all ranks.
  { transport.has_cma() } -> std::same_as<bool>;
  transport.read_remote(to, rank, remote);
  transport.write_remote(rank, remote, from);
  // XPMEM: maps the memory, so that plain copies reach it. Pages fault in on first use.
  { transport.has_xpmem() } -> std::same_as<bool>;
  { transport.map_remote(rank, remote, bytes) } -> std::same_as<std::byte*>;
};

template <class T>
concept ChargesTime = requires(T transport, Duration duration, Cycles cycles, double packets) {
  // The application computes.
  transport.compute(duration);
  // Declares the cost of the caller's own instructions. The native back end ignores it.
  transport.charge(cycles);
  // Declares that the work since the last such call stood for this many packets of a train. The
  // simulator charges its latencies and instructions that often. The native back end ignores it.
  transport.end_train(packets);
};

template <class T>
concept Transport = HasRankAndClock<T> && Allocates<T> && HasControlWords<T> && MovesPayload<T> &&
                    HasSingleCopy<T> && ChargesTime<T>;

/// The simulator throws this from a wait that can never end. Each layer that it passes through may
/// set `waiting_for` to describe the wait in its own terms.
struct Deadlocked {
  std::string waiting_for;
};

/// Ranks disagree on the length of a message, or of a collective's data.
class LengthError : public RunError {
 public:
  using RunError::RunError;
};

/// Shared memory could not be allocated. All members of the group throw this together. A collective
/// of the whole job throws it only before the call has begun, so the ranks can still fall back to
/// another implementation.
class NoSharedMemory : public RunError {
 public:
  using RunError::RunError;
};

}  // namespace shmsim
