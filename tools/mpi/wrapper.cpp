#include "shmsim/tools/mpi/wrapper.hpp"

#include <regex>
#include <vector>

#include <fmt/core.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/shell.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/tools/plugins/cache.hpp"

namespace shmsim {
namespace {

namespace fs = std::filesystem;

/// Preprocessed, it gives the path of mpi.h in a line marker, and ends with the ABI.
constexpr std::string_view abi_probe = R"(#include <mpi.h>
#if defined MPI_ABI_VERSION && !defined MPICH_NAME && !defined OPEN_MPI
shmsim_sees_standard_abi
#elif defined OPEN_MPI
shmsim_sees_open_mpi
#endif
)";

/// conda-forge's wrappers name a compiler that is installed only on request.
constexpr std::string_view with_system_compiler = "OMPI_CC=cc MPICH_CC=cc ";

fs::path find_program(const std::string& name) {
  const std::optional<std::string> found = output_of("command -v -- " + shell_word(name));
  if (found && is_regular_file(fs::path(trim(*found)))) return fs::absolute(trim(*found));
  throw InputError("there is no program '{}'; name the library's compiler wrapper, such as mpicc",
                   name);
}

/// The path, and each one that its symbolic links lead through. The last comes first.
std::vector<fs::path> links_from(fs::path path) {
  std::vector<fs::path> chain{path};
  while (is_symlink(path)) {
    path = path.parent_path() / read_symlink(path);
    chain.insert(chain.begin(), path);
  }
  return chain;
}

/// Reads a line marker of the preprocessor, such as `# 1 "/usr/include/mpi.h" 1`.
std::optional<fs::path> header_in(std::string_view preprocessed) {
  const std::size_t name = preprocessed.find("/mpi.h\"");
  if (name == std::string_view::npos) return std::nullopt;
  const std::size_t start = preprocessed.rfind('"', name) + 1;
  return fs::absolute(preprocessed.substr(start, name - start)) / "mpi.h";
}

}  // namespace

MpiWrapper::MpiWrapper(const std::string& name)
    : path_(find_program(name)), command_(shell_word(path_.string())) {
  if (const std::string file = path_.filename();
      file.starts_with("mpirun") || file.starts_with("mpiexec") || file == "srun") {
    throw InputError("{} is a launcher; name the compiler wrapper beside it, such as mpicc", name);
  }
  if (std::regex_match(path_.filename().string(),
                       std::regex("mpi(cxx|c\\+\\+|CC|icpc|icpx|i?f).*"))) {
    throw InputError("{} is not for C; name the C wrapper beside it, such as mpicc", name);
  }
  if (!output_of(command_ + " --version </dev/null 2>&1")) command_.insert(0, with_system_compiler);
  const std::string probe = shell_word(cached_source(abi_probe, ".c").string());
  const std::string preprocessed =
      output_of(fmt::format("{} -E {} </dev/null", command_, probe)).value_or("");
  const std::optional<fs::path> header = header_in(preprocessed);
  if (!header) throw InputError("{} does not compile a C program that includes mpi.h", name);
  if (preprocessed.find("shmsim_sees_standard_abi") != std::string::npos) {
    throw InputError("{} compiles for the standard MPI ABI; name the library's usual wrapper",
                     name);
  }
  header_ = *header;
  if (preprocessed.find("shmsim_sees_open_mpi") != std::string::npos) abi_ = Mpi::openmpi;
}

// Debian's `mpicc` and `mpiexec` are links that can lead to different libraries. So this looks
// first beside the end of the links, where `mpicc.mpich` lies with `mpiexec.mpich`.
std::optional<fs::path> MpiWrapper::launcher() const {
  const std::regex wrapper_name("mpi(cc|icc|icx|gcc)(.*)");
  for (const fs::path& link : links_from(path_)) {
    const std::string name = link.filename();
    std::smatch parts;
    if (!std::regex_match(name, parts, wrapper_name)) continue;
    for (const char* launcher : {"mpiexec", "mpirun"}) {
      fs::path beside = link.parent_path() / (launcher + parts.str(2));
      if (exists(beside)) return beside;
    }
  }
  return std::nullopt;
}

fs::path MpiWrapper::program(std::string_view source) const {
  // The header's folder is in the command because a wrapper can follow the modules that are loaded.
  std::string arguments =
      fmt::format("-std=gnu99 -O3 -I {} {}", shell_word(header_.parent_path().string()),
                  shell_word(cached_source(source, ".c").string()));
  // Some wrappers leave it to the environment to find their library at run time.
  if (const fs::path libraries = header_.parent_path().parent_path() / "lib";
      exists(libraries / "libmpi.so")) {
    arguments += " -Xlinker -rpath -Xlinker " + shell_word(libraries.string());
  }
  return compiled({command_, arguments, "shmsim's benchmark driver", ""});
}

}  // namespace shmsim
