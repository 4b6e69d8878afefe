// The interface between nodes: what a network card offers to one rank. Only the simulator
// implements it.
//
// An operation is posted and returns at once. The card queues a completion for each packet that
// arrives and each `get` that finishes. It counts them in a word in shared memory, which a rank can
// poll along with any other word.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>

#include "shmsim/algorithms/transport/group.hpp"
#include "shmsim/algorithms/transport/memory.hpp"

namespace shmsim {

/// A header for the protocol's own use. The card delivers it without interpreting it.
using CardHeader = std::array<std::uint64_t, 2>;

struct Completion {
  enum class Kind : std::uint8_t {
    received,  ///< `peer` has sent this rank a packet.
    fetched,   ///< This rank's `get` from `peer` has ended.
  };
  Kind kind;
  int peer;
  CardHeader header;
  /// A received packet's data. It may only be copied, and is valid until the next `take`.
  ConstBytes payload;
};

/// Fetch-and-add or, if a value is expected, compare-and-swap.
struct Atomic {
  std::uint64_t operand = 0;
  std::optional<std::uint64_t> expected;
};

/// An access to a window on another node. It queues no completion. Instead, once the access is
/// complete at both ends, the card increments `counter`, a word in the origin's shared memory.
struct RemoteAccess {
  enum class Kind : std::uint8_t { read, write, atomic };
  Kind kind;
  int rank;
  RemoteAddress remote;
  ConstBytes local;  ///< A read fills it, and an atomic leaves the word's previous value there.
  Word* counter;
  Atomic atomic;
};

template <class C>
concept Card = requires(C card, int rank, CardHeader header, ConstBytes from, Bytes to,
                        RemoteAddress remote, RemoteAccess access, std::size_t pages) {
  // Packets from one rank to another arrive in order. The buffer may be reused once `send` returns.
  { card.max_packet() } -> std::same_as<std::size_t>;
  card.send(rank, header, from);
  // Remote direct memory access: the other rank takes no part.
  card.get(to, rank, remote, header);
  card.post(access);
  // Pins the pages of a buffer and registers them with the card, which `post` requires.
  card.register_pages(pages);
  // The counter holds the number of completions so far. `take` removes the oldest completion,
  // and may be called only after the count has shown that there is one.
  { card.completion_counter() } -> std::same_as<const Word*>;
  { card.take() } -> std::same_as<Completion>;
};

template <class T>
concept SpansNodes = requires(T transport) {
  // The ranks on this rank's node, with which it can share memory.
  { transport.local_ranks() } -> std::convertible_to<Group>;
  // The card is available only if the job has ranks on other nodes.
  requires Card<std::remove_reference_t<decltype(transport.card())>>;
};

template <class T>
Group local_ranks_of(const T& transport) {
  if constexpr (SpansNodes<T>) {
    return transport.local_ranks();
  } else {
    return Group::whole_job(transport.size());
  }
}

}  // namespace shmsim
