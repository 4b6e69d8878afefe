// Finds the libraries that an MPI job preloads.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string_view>

namespace shmsim {

enum class Mpi : std::uint8_t { openmpi, mpich };
inline constexpr std::array<std::string_view, 2> mpi_names{"openmpi", "mpich"};

/// The MPI that `launcher` belongs to if it is an `mpirun`, otherwise that of `mpirun` on the PATH.
std::optional<Mpi> mpi_of(const std::string& launcher);

/// `purpose` is `record` or `collectives`. Nothing if that MPI was absent when shmsim was built.
std::optional<std::filesystem::path> preload_library(std::string_view purpose, Mpi mpi);

}  // namespace shmsim
