// Finds the libraries that an MPI job preloads.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "shmsim/tools/mpi/wrapper.hpp"

namespace shmsim {

/// The MPI that `launcher` belongs to if it is an `mpirun`, otherwise that of `mpirun` on the PATH.
std::optional<Mpi> mpi_of(const std::string& launcher);

/// `purpose` is `record` or `collectives`. Nothing if that MPI was absent when shmsim was built.
std::optional<std::filesystem::path> preload_library(std::string_view purpose, Mpi mpi);

/// The same for the user's own MPI. If no library was built for its ABI, this compiles one against
/// its header, and caches it. Throws InputError.
std::filesystem::path preload_library(std::string_view purpose, const MpiWrapper& wrapper);

/// Shell commands that make the programs after them preload the library. Throws RunError.
std::string preloading(const std::filesystem::path& library);

}  // namespace shmsim
