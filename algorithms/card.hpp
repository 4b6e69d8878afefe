// The seam between nodes: what a network card offers to one rank. Only the simulator has one.
//
// An operation is posted and returns at once. What arrives or ends is queued as a completion, and
// the card then advances a word in shared memory, which a rank can watch along with any other.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>

#include "shmsim/algorithms/group.hpp"
#include "shmsim/algorithms/memory.hpp"

namespace shmsim {

/// A header for the protocol's own use, which the card hands on unread.
using Note = std::array<std::uint64_t, 2>;

struct Completion {
  enum class Kind : std::uint8_t {
    received,  ///< `peer` has sent this rank a packet.
    fetched,   ///< This rank's `get` from `peer` has ended.
  };
  Kind kind;
  int peer;
  Note note;
  ConstBytes payload;  ///< Of a packet. Only to be copied, and only until the next `take`.
};

/// Fetch-and-add or, if a value is expected, compare-and-swap.
struct Atomic {
  std::uint64_t operand = 0;
  std::optional<std::uint64_t> expected;
};

/// An access to a window on another node. It makes no completion: when it is over at both ends, the
/// card adds one to `counter`, a word of the origin's in shared memory.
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
concept Card = requires(C card, int rank, Note note, ConstBytes from, Bytes to,
                        RemoteAddress remote, RemoteAccess access, std::size_t pages) {
  // Packets from one rank to another arrive in order. The payload is free again on return.
  { card.max_packet() } -> std::same_as<std::size_t>;
  card.send(rank, note, from);
  // Remote direct memory access: the other rank takes no part.
  card.get(to, rank, remote, note);
  card.post(access);
  // Pins the pages of a buffer and tells the card of them, as `post` needs.
  card.register_pages(pages);
  // Counts the completions so far. `take` removes the oldest, which the count must have shown.
  { card.bell() } -> std::same_as<const Word*>;
  { card.take() } -> std::same_as<Completion>;
};

template <class T>
concept SpansNodes = requires(T transport) {
  // The ranks of the own node, with which memory can be shared.
  { transport.neighbours() } -> std::convertible_to<Group>;
  // Only while those are not the whole job.
  requires Card<std::remove_reference_t<decltype(transport.card())>>;
};

template <class T>
Group neighbours_of(const T& transport) {
  if constexpr (SpansNodes<T>) {
    return transport.neighbours();
  } else {
    return Group::whole_job(transport.size());
  }
}

}  // namespace shmsim
