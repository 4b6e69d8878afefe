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

/// One action within an MPI call. `MPI_Sendrecv` has two, and `MPI_Waitall` one per request.
struct Action {
  enum class Kind : std::uint8_t {
    send,
    receive,
    collective,
    // These start a request.
    start_send,
    start_receive,
    start_collective,
    // These complete a request.
    end_send,
    end_receive,
    end_collective,
    cancel,

    make_comm,  ///< `operation` is a `Creation`.
    free_comm,
    make_window,  ///< The window has `bytes`, and its displacement unit is `element_bytes`.
    free_window,
    access,       ///< `operation` is an `Access`, and `out_address` its displacement.
    synchronise,  ///< `operation` is a `Synchronisation`.
  };

  // Recordings store the values of these four enumerations, so add new ones only at the end.

  enum Flag : std::uint16_t {
    synchronous = 1,
    detached = 2,  ///< Nobody waits for the send: it is buffered, or its request was freed.
    wildcard = 4,
    in_place = 8,
    blocks_vary = 16,
    user_reduction = 32,
    noncommutative = 64,
    exclusive = 128,       ///< Marks MPI_Exscan, or an exclusive lock.
    library_memory = 256,  ///< The library allocated the window.
  };
  /// How a communicator was created. `create_group` involves only the ranks of the new
  /// communicator.
  enum class Creation : std::uint8_t { split, dup, create, create_group, idup };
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
  std::uint32_t comm = world;  ///< Each window is identified by a communicator of its own.
  /// The peer or root, as a rank of `comm`. `none` means any rank, or all.
  std::uint32_t peer = none;
  std::uint32_t tag = 0;
  std::uint64_t bytes = 0;      ///< For a collective, the rank's total input.
  std::uint64_t out_bytes = 0;  ///< For a collective, the rank's total output.
  std::uint64_t address = 0;
  std::uint64_t out_address = 0;
  std::uint64_t request = 0;
  std::uint64_t operation = 0;  ///< For a collective, a `Collective`.
  std::uint64_t element_bytes = 0;
  std::uint64_t flags = 0;
  std::uint32_t made = none;
};

struct Event {
  /// Keeps the vectors' capacity for the next event.
  void clear() {
    compute = busy = {};
    unrecorded = false;
    actions.clear();
    for (const auto list : lists) (this->*list).clear();
  }

  std::uint32_t function = 0;
  Nanoseconds entered{};
  Nanoseconds left{};
  Nanoseconds compute{};    ///< The CPU time since the previous call.
  Nanoseconds busy{};       ///< The CPU time of failed polls that were not part of a wait.
  bool unrecorded = false;  ///< The call communicated in a way that `actions` cannot describe.
  std::vector<Action> actions;
  std::vector<std::uint64_t> in_blocks;  ///< The bytes for each rank, where they vary.
  std::vector<std::uint64_t> out_blocks;
  std::vector<std::uint64_t> peers;  ///< The group of `post` or `start`.

  static constexpr std::array lists{&Event::in_blocks, &Event::out_blocks, &Event::peers};
};

}  // namespace shmsim::recording
