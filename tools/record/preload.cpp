#include "shmsim/tools/record/preload.hpp"

#include <fmt/core.h>

#include "shmsim/base/paths.hpp"
#include "shmsim/base/shell.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {

namespace fs = std::filesystem;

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

}  // namespace shmsim
