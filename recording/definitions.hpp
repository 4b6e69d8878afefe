// What a recording's events refer to.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "shmsim/recording/event.hpp"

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

  std::string library;  ///< The profile of the MPI that ran.
  Nanoseconds begin{};
  Nanoseconds end{};
  std::vector<Rank> ranks;  ///< In the part that one rank writes, only itself.
  std::vector<std::string> functions;
  std::vector<Members> comms;          ///< The first is the world.
  std::vector<std::uint32_t> windows;  ///< The communicator of each.
};

/// Throws InputError if the directory holds no recording, or one of another version.
Definitions read_definitions(const std::filesystem::path& directory);

std::filesystem::path events_file(const std::filesystem::path& directory, std::uint64_t rank);

}  // namespace shmsim::recording
