#include "real_library.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <dlfcn.h>
#include <link.h>
#include <mpi.h>

namespace shmsim::pmpi {
namespace {

#ifdef OPEN_MPI
constexpr bool built_for_open_mpi = true;
#else
constexpr bool built_for_open_mpi = false;
#endif

/// Every MPI library defines it, and we do not.
constexpr const char* mpi_symbol = "PMPI_Get_library_version";

std::string file_of(const void* symbol) {
  Dl_info found{};
  return dladdr(symbol, &found) != 0 ? found.dli_fname : "";
}

/// The MPI library that a loaded file is, or is linked to. Empty if there is none.
std::string mpi_library_of(const std::string& file) {
  void* handle = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return {};
  std::string library = file_of(dlsym(handle, mpi_symbol));
  dlclose(handle);
  return library;
}

std::vector<std::string> loaded_files() {
  std::vector<std::string> files;
  dl_iterate_phdr(
      [](dl_phdr_info* file, std::size_t, void* list) {
        static_cast<decltype(files)*>(list)->emplace_back(file->dlpi_name);
        return 0;
      },
      &files);
  return files;
}

[[noreturn]] void refuse(const std::string& other) {
  std::fprintf(stderr,
               "shmsim: the library for %s was preloaded into a program of another MPI, %s. Use "
               "the one for that MPI, or build shmsim against it\n",
               built_for_open_mpi ? "Open MPI" : "MPICH", other.c_str());
  std::exit(2);
}

}  // namespace

void* real_function(const char* name) {
  void* function = dlsym(RTLD_NEXT, name);
  if (function == nullptr) abort_job(("this MPI library has no " + std::string(name + 1)).c_str());
  return function;
}

bool has_symbol(const char* name) {
  return dlsym(RTLD_DEFAULT, name) != nullptr;
}

std::string library_version() {
  constexpr int longest_of_both = 8192;
  std::array<char, longest_of_both> version{};
  int length = 0;
  PMPI_Get_library_version(version.data(), &length);
  return version.data();
}

void refuse_other_mpi() {
  const std::string in_use = file_of(dlsym(RTLD_DEFAULT, mpi_symbol));
  // The handles of the standard ABI are neither library's own.
  if (library_version().starts_with("Open MPI") != built_for_open_mpi ||
      in_use.find("libmpi_abi") != std::string::npos) {
    refuse(in_use);
  }
  // A Fortran or Python program loads its MPI after the one that we bring, which then hides it.
  if (in_use != mpi_library_of(file_of(&built_for_open_mpi))) return;
  for (const std::string& file : loaded_files()) {
    const std::string library = mpi_library_of(file);
    if (!library.empty() && library != in_use) refuse(library);
  }
}

void abort_job(const char* reason) {
  std::fprintf(stderr, "shmsim: %s\n", reason);
  int started = 0;
  int ended = 0;
  PMPI_Initialized(&started);
  PMPI_Finalized(&ended);
  if (started != 0 && ended == 0) PMPI_Abort(MPI_COMM_WORLD, 1);
  std::_Exit(1);
}

}  // namespace shmsim::pmpi
