// The ranks, functions, communicators and windows that a recording's events refer to.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "shmsim/trace/recording/event.hpp"

namespace shmsim::recording {

struct Definitions {
  struct Rank {
    std::uint64_t number = 0;
    std::uint64_t records = 0;
    std::uint64_t file_bytes = 0;
    /// Unrecorded calls made by other threads, or from inside another call.
    std::uint64_t foreign_calls = 0;
    std::uint64_t threads = 1;  ///< How many threads did significant work.
  };
  using Members = std::vector<std::uint64_t>;  ///< As ranks in MPI_COMM_WORLD.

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
};

/// Throws InputError if the directory holds no recording, or one of a later version.
Definitions read_definitions(const std::filesystem::path& directory);

/// Throws InputError if shmsim was built without OTF2. So does all reading and writing then.
void require_otf2();

}  // namespace shmsim::recording
