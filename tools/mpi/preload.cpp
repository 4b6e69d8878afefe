#include "shmsim/tools/mpi/preload.hpp"

#include <set>

#include <fmt/core.h>

#include "shmsim/base/digest.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/paths.hpp"
#include "shmsim/base/shell.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/tools/plugins/cache.hpp"

namespace shmsim {
namespace {

namespace fs = std::filesystem;

/// One unit with all the sources of a preloaded library that depend on MPI's header.
std::string entry_points_in(const fs::path& sources, std::string_view purpose) {
  std::set<fs::path> files;
  for (const fs::path& folder : {sources, sources / purpose}) {
    for (const fs::path& file : fs::directory_iterator(folder)) {
      if (file.extension() == ".cpp" && file.stem() != "attachment") files.insert(file);
    }
  }
  std::string unit;
  for (const fs::path& file : files) unit += fmt::format("#include \"{}\"\n", file.string());
  return unit;
}

}  // namespace

std::optional<Mpi> mpi_of(const std::string& launcher) {
  for (const std::string& name : {launcher, std::string("mpirun")}) {
    const std::optional<std::string> found = output_of("command -v -- " + shell_word(name));
    if (!found) continue;
    // Each library's `mpirun` is a link to a program whose name identifies the library.
    const std::string program = fs::weakly_canonical(trim(*found)).filename();
    if (program.ends_with("hydra")) return Mpi::mpich;
    if (program == "orterun" || program == "prte" || program == "mpirun") return Mpi::openmpi;
  }
  return std::nullopt;
}

std::optional<fs::path> preload_library(std::string_view purpose, Mpi mpi) {
  return find_helper(fmt::format("libshmsim-{}-{}.so", purpose, name_of(mpi, mpi_names)));
}

// The options are those of trace/pmpi/CMakeLists.txt.
fs::path preload_library(std::string_view purpose, const MpiWrapper& wrapper) {
  if (std::optional<fs::path> built = preload_library(purpose, wrapper.abi())) return *built;
  const std::optional<fs::path> rest = find_helper("libshmsim-pmpi.a");
  const fs::path sources = find_headers().value_or("") / "shmsim/trace/pmpi";
  if (!rest || !exists(sources)) {
    throw InputError("this installation of shmsim lacks the sources of its preloaded libraries");
  }
  Compilation compilation =
      shared_object_of(cached_source(entry_points_in(sources, purpose), ".cpp"));
  compilation.subject = fmt::format("shmsim's {} library", purpose);
  // The archive's digest is in the command, so that a new archive is linked anew.
  compilation.arguments += fmt::format(
      " -w -DNDEBUG -DSHMSIM_ARCHIVE_{1} -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX "
      "-fno-semantic-interposition -ftls-model=initial-exec -I {2} -I {3} {0} "
      "-Wl,--as-needed,--no-undefined,-Bsymbolic -Xlinker "
      "--version-script={4} " SHMSIM_PMPI_LIBRARIES,
      shell_word(rest->string()), digest_of_file(*rest), shell_word(sources.string()),
      shell_word(wrapper.header().parent_path().string()),
      shell_word((sources / purpose / "exports.map").string()));
  return compiled(compilation);
}

std::string preloading(const fs::path& library) {
  if (library.string().find(':') != std::string::npos) {
    throw RunError("LD_PRELOAD cannot name {}, whose path has a colon", library.string());
  }
  const auto prepend = [](std::string_view variable, const fs::path& path) {
    return fmt::format(R"(export {0}={1}"${{{0}:+:${0}}}";)", variable, shell_word(path.string()));
  };
  if (library.string().find(' ') == std::string::npos) return prepend("LD_PRELOAD", library);
  // LD_PRELOAD cannot hold a path with a space, but the loader's search path can.
  return prepend("LD_PRELOAD", library.filename()) +
         prepend("LD_LIBRARY_PATH", library.parent_path());
}

}  // namespace shmsim
