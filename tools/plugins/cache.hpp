// Compiles code on the user's machine, and caches the result for that user.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace shmsim {

/// One source file to compile and link. The first two fields are text for a shell.
struct Compilation {
  std::string compiler;
  std::string arguments;  ///< The options, the source and the libraries.
  std::string subject;    ///< Names the source in an error.
  std::string_view extension = ".so";
};

/// Returns the compiler's product. It is reused while the compiler, its arguments and the contents
/// of every file that it read stay the same. Its name is a digest of all these. Any number of
/// processes may call this at once. The compiler's messages go to standard error. Throws
/// InputError.
std::filesystem::path compiled(const Compilation& compilation);

/// Returns a file in the cache that holds `text`.
std::filesystem::path cached_source(std::string_view text, std::string_view extension);

/// How to make a shared object of C++ code that uses shmsim's headers.
Compilation shared_object_of(const std::filesystem::path& source);

/// The shared object for a plugin's source.
std::filesystem::path compiled_plugin(const std::filesystem::path& source);

/// The same for the preloaded collectives. This object has only the native back end, and exports
/// only its entry point.
std::filesystem::path compiled_for_mpi_job(const std::filesystem::path& source);

}  // namespace shmsim
