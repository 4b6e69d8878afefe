#include "real_library.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <dlfcn.h>
#include <link.h>

namespace shmsim::pmpi {
namespace {

#ifdef OPEN_MPI
constexpr bool built_for_open_mpi = true;
#else
constexpr bool built_for_open_mpi = false;
#endif

/// Every MPI library defines this symbol, and the preloaded libraries do not.
constexpr const char* mpi_symbol = "PMPI_Get_library_version";

[[noreturn]] void stop(const std::string& reason, int status) {
  std::fprintf(stderr, "shmsim: %s\n", reason.c_str());
  std::fflush(nullptr);
  std::_Exit(status);
}

std::string file_of(const void* symbol) {
  Dl_info found{};
  return dladdr(symbol, &found) != 0 ? found.dli_fname : "";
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

/// Returns a `dlsym` handle for the MPI library, even if a module loaded it with RTLD_LOCAL. The
/// handle is never closed.
void* find_library() {
  for (const std::string& file : loaded_files()) {
    void* handle = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    if (void* symbol = dlsym(handle, mpi_symbol))
      return dlopen(file_of(symbol).c_str(), RTLD_LAZY | RTLD_NOLOAD);
    dlclose(handle);
  }
  stop("the program calls MPI, but has loaded no shared MPI library", 1);
}

void* look_up(void* first_scope, const char* name) {
  static void* const library = find_library();
  void* symbol = dlsym(first_scope, name);
  return symbol != nullptr ? symbol : dlsym(library, name);
}

void* required(void* symbol, const char* name) {
  if (symbol == nullptr) stop("this MPI library has no " + std::string(name), 1);
  return symbol;
}

}  // namespace

void* real_function(const char* name) {
  return required(look_up(RTLD_NEXT, name), name);
}

void* real_variable(const char* name) {
  return required(optional_symbol(name), name);
}

// Search the executable first, since a copy relocation may have moved a variable there.
void* optional_symbol(const char* name) {
  return look_up(RTLD_DEFAULT, name);
}

// A tool defines MPI_name but not PMPI_name, unlike the MPI library. Its call of PMPI_name comes
// back to this library.
void* tool_function(const char* name) {
  void* next = dlsym(RTLD_NEXT, name);
  const std::string shifted = 'P' + std::string(name);
  return next != nullptr && file_of(next) != file_of(look_up(RTLD_NEXT, shifted.c_str())) ? next
                                                                                          : nullptr;
}

std::string library_version() {
  constexpr int longest_of_both = 8192;
  std::array<char, longest_of_both> version{};
  int length = 0;
  REAL(Get_library_version)(version.data(), &length);
  return version.data();
}

void refuse_other_mpi() {
  const std::string file = file_of(real_function(mpi_symbol));
  // The standard MPI ABI has different handles from both Open MPI and MPICH.
  if (library_version().starts_with("Open MPI") != built_for_open_mpi ||
      file.find("libmpi_abi") != std::string::npos) {
    stop(std::string("the library for ") + (built_for_open_mpi ? "Open MPI" : "MPICH") +
             " was preloaded into a program of another MPI, " + file,
         2);
  }
}

// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, the oldest last.
void at_finalize(void (*action)()) {
  const auto on_copy = [](MPI_Comm, int, void*, void*, void*, int* is_copied) {
    *is_copied = 0;
    return MPI_SUCCESS;
  };
  const auto on_delete = [](MPI_Comm, int, void* value, void*) {
    reinterpret_cast<void (*)()>(value)();
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  REAL(Comm_create_keyval)(on_copy, on_delete, &key, nullptr);
  REAL(Comm_set_attr)(MPI_COMM_SELF, key, reinterpret_cast<void*>(action));
  REAL(Comm_free_keyval)(&key);
}

void abort_job(const char* reason) {
  int started = 0;
  int ended = 0;
  REAL(Initialized)(&started);
  REAL(Finalized)(&ended);
  if (started == 0 || ended != 0) stop(reason, 1);
  std::fprintf(stderr, "shmsim: %s\n", reason);
  REAL(Abort)(MPI_COMM_WORLD, 1);
  std::abort();
}

}  // namespace shmsim::pmpi
