// An MPI library's compiler wrapper, by which `--mpi` names that library.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace shmsim {

/// The two binary interfaces. MVAPICH and the libraries of Intel and Cray have MPICH's.
enum class Mpi : std::uint8_t { openmpi, mpich };
inline constexpr std::array<std::string_view, 2> mpi_names{"openmpi", "mpich"};

class MpiWrapper {
 public:
  /// `name` is a path, or a program on the PATH. Throws InputError unless it compiles MPI programs.
  explicit MpiWrapper(const std::string& name);

  const std::filesystem::path& path() const { return path_; }
  Mpi abi() const { return abi_; }
  /// The mpi.h that it compiles with.
  const std::filesystem::path& header() const { return header_; }

  /// The `mpiexec` or `mpirun` that is installed beside it, if there is one.
  std::optional<std::filesystem::path> launcher() const;

  /// Compiles a C program, or takes it from the cache. Throws InputError.
  std::filesystem::path program(std::string_view source) const;

 private:
  std::filesystem::path path_;
  std::string command_;
  std::filesystem::path header_;
  Mpi abi_ = Mpi::mpich;
};

}  // namespace shmsim
