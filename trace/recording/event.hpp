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
// What the root's own group names as the root of a collective on an intercommunicator.
inline constexpr std::uint32_t root_is_self = none - 1;       ///< MPI_ROOT
inline constexpr std::uint32_t root_in_own_group = none - 2;  ///< MPI_PROC_NULL

/// The longest gap between polls that counts as loop overhead. It allows for a loop in Python.
inline constexpr Nanoseconds longest_idle_gap = std::chrono::microseconds(3);

/// How a derived datatype spreads data over a buffer, as means over its contiguous blocks.
struct BlockLayout {
  bool is_contiguous() const { return block_bytes == 0; }
  /// The bytes of the cache lines that hold `bytes` of the data.
  std::uint64_t footprint(std::uint64_t bytes) const {
    return is_contiguous() ? bytes : bytes + bytes / block_bytes * gap_bytes;
  }

  std::uint32_t block_bytes = 0;
  std::uint32_t gap_bytes = 0;  ///< The part of a gap that shares cache lines with the data.
};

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
    neighbourhood = 512,   ///< The message is part of a neighbourhood collective.
  };
  /// How a communicator was created. `create_group` and `intercomm` involve only the ranks of the
  /// new communicator.
  enum class Creation : std::uint8_t { split, dup, create, create_group, idup, intercomm };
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
  /// The peer or root, as a rank of `comm` or of its remote group. `none` means any rank, or all.
  std::uint32_t peer = none;
  /// `none` means any tag. Persistent collectives have tags from 1, in the order of their creation.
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
  BlockLayout layout;      ///< At `address`.
  BlockLayout out_layout;  ///< At `out_address`.
};

struct Event {
  /// Keeps the vectors' capacity for the next event.
  void clear() {
    compute = thread_time = busy = {};
    missed_bytes = 0;
    unrecorded = false;
    actions.clear();
    for (const auto list : lists) (this->*list).clear();
  }

  std::uint32_t function = 0;
  Nanoseconds entered{};
  Nanoseconds left{};
  Nanoseconds compute{};    ///< The CPU time since the previous call, of the busiest thread.
  Nanoseconds busy{};       ///< The CPU time of failed polls that were not part of a wait.
  bool unrecorded = false;  ///< The call communicated in a way that `actions` cannot describe.
  std::vector<Action> actions;
  std::vector<std::uint64_t> in_blocks;  ///< The bytes for each rank, where they vary.
  std::vector<std::uint64_t> out_blocks;
  std::vector<std::uint64_t> peers;  ///< The group of `post` or `start`.

  // What the computation before the call used. 0 means that it was not measured.
  Nanoseconds thread_time{};           ///< The CPU time of all threads together.
  std::uint64_t missed_bytes = 0;      ///< Fetched from memory, by a hardware counter.
  std::vector<std::uint64_t> samples;  ///< Of this or earlier computation. See sample.hpp.

  static constexpr std::array lists{&Event::in_blocks, &Event::out_blocks, &Event::peers,
                                    &Event::samples};
};

}  // namespace shmsim::recording
