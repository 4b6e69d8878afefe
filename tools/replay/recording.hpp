// A recording, with the statistics from one pass through its events. That pass also validates it.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "shmsim/algorithms/call.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/tools/replay/traffic_profile.hpp"
#include "shmsim/trace/recording/definitions.hpp"

namespace shmsim {

using recording::Action;
using recording::Event;

inline double in_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

/// Bytes, by sender and then by receiver. It is square.
using TrafficMatrix = std::vector<std::vector<double>>;

/// The actions that completed or cancelled requests, by request number.
using Outcomes = std::unordered_map<std::uint64_t, Action>;

/// Whether a replay must know this completion when the request starts: it is a cancellation, or it
/// tells what a wildcard stood for.
inline bool is_outcome(const Action& action) {
  using enum Action::Kind;
  return action.kind == cancel || ((action.kind == end_receive || action.kind == end_collective) &&
                                   action.has(Action::wildcard));
}

/// A recording stores reduce_scatter_block as reduce_scatter, and exscan as scan. A flag tells them
/// apart.
Collective recorded_collective(const Action& action);

/// The size as OSU defines it: of a whole vector, or of the block of one rank.
std::size_t collective_bytes(const Action& action, int ranks);

struct Recording {
  static constexpr int max_ranks = 4096;
  /// A replay sees this many calls ahead.
  static constexpr std::size_t look_ahead = 256;
  static constexpr std::size_t chunk_bytes = 64 * kib;

  struct Rank {
    Outcomes distant_outcomes;       ///< The outcomes that lie beyond a replay's look-ahead.
    std::set<std::uint64_t> chunks;  ///< The chunks of the address space that hold buffers.
    TrafficProfile memory_traffic;
  };

  struct WindowPart {
    std::size_t bytes = 0;
    std::size_t unit = 0;  ///< Of displacements.
  };

  /// Reads with up to `threads`, where 0 means one for each CPU. Throws InputError.
  explicit Recording(const std::filesystem::path& from, int threads = 0);
  /// For a recording that has just been written, whose checksums need no verifying.
  Recording(std::filesystem::path from, recording::Definitions its_definitions, int threads = 0);

  int ranks() const { return static_cast<int>(definitions.ranks.size()); }
  /// The MPI library that ran. A recording of version 1 holds only the name of its profile.
  const std::string& mpi() const {
    return definitions.mpi.empty() ? definitions.library : definitions.mpi;
  }
  /// Whether the memory traffic of the computation was measured, for each rank that has much.
  bool has_memory_traffic() const;
  /// Over all ranks: the bytes that the computation moves, and the most that one stretch touches.
  StretchTraffic memory_traffic() const;
  /// A line on that traffic, or nothing if it was not measured.
  std::string memory_traffic_line() const;
  /// Notes on what the recording leaves out, a sentence each.
  std::vector<std::string> notes() const;

  std::filesystem::path directory;
  recording::Definitions definitions;
  std::vector<Rank> of_rank;

  std::uint64_t calls = 0;
  std::uint64_t messages = 0;
  Duration elapsed{};    ///< The slowest rank's time.
  Duration in_mpi{};     ///< The mean over the ranks.
  Duration computing{};  ///< The mean over the ranks.
  Duration paused{};     ///< The mean of the time between calls that is not computation.
  Duration off_core{};   ///< The most of that time on one rank.
  std::map<std::string, std::uint64_t> unrecorded;
  /// The bytes between ranks in messages, one-sided calls, and the blocks of alltoalls.
  TrafficMatrix traffic;
  /// By blocking collective and number of ranks: the least and greatest size in each power of two.
  std::map<std::pair<Collective, int>, std::set<std::size_t>> collectives;
  /// Of those collectives, the ones with a call in place, and with a non-commutative operation.
  std::set<Collective> in_place;
  std::set<Collective> noncommutative;
  /// Communicators that a replay creates at its start, because their creation was not a blocking
  /// collective over a parent.
  std::set<std::uint32_t> made_in_advance;
  /// By window, and by rank of the job.
  std::map<std::pair<std::uint32_t, std::uint64_t>, WindowPart> window_parts;
};

}  // namespace shmsim
