// A recording, and what one pass through it finds out. That pass also proves it whole.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "shmsim/algorithms/call.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/trace/recording/definitions.hpp"

namespace shmsim {

using recording::Act;
using recording::Event;

inline double in_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

/// Bytes, by sender and then by receiver. It is square.
using TrafficMatrix = std::vector<std::vector<double>>;

/// The acts that ended receives, by their requests.
using Outcomes = std::unordered_map<std::uint64_t, Act>;

/// Whether an act tells something that a replay must know when the request begins.
inline bool is_outcome(const Act& act) {
  return act.kind == Act::Kind::cancel ||
         (act.kind == Act::Kind::end_receive && act.has(Act::wildcard));
}

/// A recording tells reduce_scatter_block and exscan from their relatives by a flag.
Collective recorded_collective(const Act& act);

/// As OSU counts it: a whole vector, or the block of one rank.
std::size_t collective_bytes(const Act& act, int ranks);

struct Recording {
  static constexpr int max_ranks = 4096;
  /// A replay sees this many calls ahead.
  static constexpr std::size_t look_ahead = 256;
  static constexpr std::size_t chunk_bytes = 64 * kib;

  struct Rank {
    Outcomes distant_outcomes;       ///< Those that a replay would see too late.
    std::set<std::uint64_t> chunks;  ///< Of the address space, that hold buffers.
  };

  /// Throws InputError.
  explicit Recording(std::filesystem::path from);

  int ranks() const { return static_cast<int>(definitions.ranks.size()); }
  /// The library that ran. Version 1 knows only its profile.
  const std::string& mpi() const {
    return definitions.mpi.empty() ? definitions.library : definitions.mpi;
  }
  /// What is missing from it, a sentence each.
  std::vector<std::string> notes() const;

  std::filesystem::path directory;
  recording::Definitions definitions;
  std::vector<Rank> of_rank;

  std::uint64_t calls = 0;
  std::uint64_t messages = 0;
  Duration elapsed{};  ///< Of the slowest rank.
  Duration in_mpi{};   ///< The mean over the ranks.
  Duration absent{};   ///< The most that any rank was neither in MPI nor on a core.
  std::map<std::string, std::uint64_t> unrecorded;
  /// What ranks address to each other: messages, one-sided calls, and the blocks of alltoalls.
  TrafficMatrix traffic;
  /// By blocking collective and number of ranks: the least and greatest size in each power of two.
  std::map<std::pair<Collective, int>, std::set<std::size_t>> collectives;
  /// Communicators that are not made by all ranks of a parent at one point.
  std::set<std::uint32_t> made_in_advance;
  /// By window, and by rank of the job: the unit of displacements.
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::size_t> window_units;
};

}  // namespace shmsim
