// What a recording's events refer to.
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
    std::uint64_t foreign_calls = 0;  ///< By other threads, or from inside another call.
    std::uint64_t threads = 1;        ///< Those that computed.
  };
  using Members = std::vector<std::uint64_t>;  ///< As ranks of the job.

  int version = 0;      ///< Of the format, once it has been read.
  std::string library;  ///< The profile that is nearest to the MPI that ran.
  std::string mpi;      ///< That MPI's own name and version. Empty in version 1.
  Nanoseconds begin{};
  Nanoseconds end{};
  std::vector<Rank> ranks;  ///< In the part that one rank writes, only itself.
  std::vector<std::string> functions;
  std::vector<Members> comms;  ///< The first is the world.
  /// Of each communicator: the one whose ranks all took part in making it, or `none`.
  std::vector<std::uint32_t> parents;
  std::vector<std::uint32_t> windows;  ///< The communicator of each.
};

/// Throws InputError if the directory holds no recording, or one of a later version.
Definitions read_definitions(const std::filesystem::path& directory);

std::filesystem::path events_file(const std::filesystem::path& directory, std::uint64_t rank);

}  // namespace shmsim::recording
