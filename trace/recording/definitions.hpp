// The ranks, functions, communicators and windows that a recording's events refer to.
#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "shmsim/trace/recording/event.hpp"

namespace shmsim::recording {

struct ScorepTrace;

struct Definitions {
  struct Rank {
    std::uint64_t number = 0;
    std::uint64_t records = 0;
    std::uint64_t file_bytes = 0;
    /// Unrecorded calls made by other threads, or from inside another call.
    std::uint64_t foreign_calls = 0;
    std::uint64_t threads = 1;      ///< How many threads did significant work.
    std::uint64_t cache_bytes = 0;  ///< The size of the cache whose misses `missed_bytes` counts.
  };
  using Members = std::vector<std::uint64_t>;  ///< As ranks in MPI_COMM_WORLD.

  /// A communicator as one member sees it. The two groups differ only in an intercommunicator.
  struct Groups {
    bool is_inter() const { return local.data() != remote.data(); }

    std::span<const std::uint64_t> local;
    std::span<const std::uint64_t> remote;
  };

  Groups groups(std::uint32_t comm, std::uint64_t rank) const {
    const std::span all(comms[comm]);
    const auto inter = intercomms.find(comm);
    if (inter == intercomms.end()) return {all, all};
    const std::span first = all.first(inter->second);
    const std::span second = all.subspan(inter->second);
    return std::ranges::count(first, rank) > 0 ? Groups{first, second} : Groups{second, first};
  }

  int version = 0;      ///< The format's version. Set only by reading.
  std::string library;  ///< The profile closest to the MPI library that ran.
  std::string mpi;      ///< That MPI's own name and version. Empty in version 1.
  Nanoseconds begin{};
  Nanoseconds end{};
  std::vector<Rank> ranks;  ///< In a single rank's part, only that rank.
  std::vector<std::string> functions;
  std::vector<Members> comms;  ///< The first is MPI_COMM_WORLD.
  /// For each communicator, the one over which its creation was collective, or `none`.
  std::vector<std::uint32_t> parents;
  std::vector<std::uint32_t> windows;  ///< The communicator of each.
  /// For each intercommunicator, the size of its first group. The other follows in `comms`.
  std::map<std::uint32_t, std::size_t> intercomms;
  /// Set only for a trace from Score-P. Its communicators are the world, one for each rank alone,
  /// and then those of the trace, which no event makes.
  std::shared_ptr<const ScorepTrace> scorep;
};

/// Throws InputError if the directory holds neither a recording that this version can read, nor a
/// trace from Score-P.
Definitions read_definitions(const std::filesystem::path& directory);

/// Throws InputError if shmsim was built without OTF2. So does all reading and writing then.
void require_otf2();

}  // namespace shmsim::recording
