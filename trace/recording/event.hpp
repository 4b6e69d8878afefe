// One MPI call of one rank, as a recording holds it.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <vector>

namespace shmsim::recording {

using Nanoseconds = std::chrono::nanoseconds;

inline constexpr std::uint32_t none = UINT32_MAX;
inline constexpr std::uint32_t world = 0;

/// One thing that a call does. `MPI_Sendrecv` does two, and `MPI_Waitall` one for each request.
struct Act {
  enum class Kind : std::uint8_t {
    send,
    receive,
    collective,
    // These begin a request,
    start_send,
    start_receive,
    start_collective,
    // and these end one.
    end_send,
    end_receive,
    end_collective,
    cancel,

    make_comm,  ///< `operation` is a `Making`.
    free_comm,
    make_window,  ///< Of `bytes`, with displacements in units of `element_bytes`.
    free_window,
    access,       ///< `operation` is an `Access`, and `out_address` its displacement.
    synchronise,  ///< `operation` is a `Synchronisation`.
  };

  // The values of these four are stored, so new ones go at the end.

  enum Flag : std::uint16_t {
    synchronous = 1,
    detached = 2,  ///< Nobody waits for the send: it is buffered, or its request was freed.
    wildcard = 4,
    in_place = 8,
    blocks_vary = 16,
    user_reduction = 32,
    noncommutative = 64,
    exclusive = 128,       ///< Of a scan or a lock.
    library_memory = 256,  ///< The library allocated the window.
  };
  /// `among_members` involves no rank but those of the new communicator.
  enum class Making : std::uint8_t { split, dup, create, among_members, started };
  enum class Access : std::uint8_t { put, get, accumulate, fetch_and_op, compare_and_swap };
  enum class Synchronisation : std::uint8_t {
    fence,
    lock,
    unlock,
    flush,
    flush_local,
    post,
    start,
    complete,
    wait,
  };

  bool has(Flag flag) const { return (flags & flag) != 0; }

  Kind kind = Kind::send;
  std::uint32_t comm = world;  ///< A window goes by a communicator of its own.
  std::uint32_t peer = none;   ///< Or root: a rank of `comm`. `none` stands for any, or all.
  std::uint32_t tag = 0;
  std::uint64_t bytes = 0;      ///< Of a collective: all that the rank puts in,
  std::uint64_t out_bytes = 0;  ///< and all that it gets out.
  std::uint64_t address = 0;
  std::uint64_t out_address = 0;
  std::uint64_t request = 0;
  std::uint64_t operation = 0;  ///< Of a collective, a `Collective`.
  std::uint64_t element_bytes = 0;
  std::uint64_t flags = 0;
  std::uint32_t made = none;
};

struct Event {
  /// Keeps its memory, for the next.
  void clear() {
    compute = busy = {};
    unrecorded = false;
    acts.clear();
    for (const auto list : lists) (this->*list).clear();
  }

  std::uint32_t function = 0;
  Nanoseconds entered{};
  Nanoseconds left{};
  Nanoseconds compute{};    ///< The CPU time since the call before.
  Nanoseconds busy{};       ///< The CPU time of failed polls that were no wait.
  bool unrecorded = false;  ///< It communicated in a way that no act describes.
  std::vector<Act> acts;
  std::vector<std::uint64_t> in_blocks;  ///< The bytes for each rank, where they vary.
  std::vector<std::uint64_t> out_blocks;
  std::vector<std::uint64_t> peers;  ///< Of `post` and `start`.

  static constexpr std::array lists{&Event::in_blocks, &Event::out_blocks, &Event::peers};
};

}  // namespace shmsim::recording
