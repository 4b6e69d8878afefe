#include "shmsim/base/installation.hpp"

#include <vector>

/// cmake/Home.cmake defines this only for other programs that link shmsim's library.
extern "C" [[gnu::weak]] const char shmsim_linked_home[];

namespace shmsim {
namespace {

namespace fs = std::filesystem;

/// Finds the folder that contains `file`. `built` and `installed` are its paths in a build tree and
/// in an installation, relative to the folder that holds the program.
std::optional<fs::path> folder_with(const fs::path& file, const char* built,
                                    const char* installed) {
  std::error_code absent;
  std::vector<fs::path> homes;
  if (shmsim_linked_home != nullptr) homes.emplace_back(shmsim_linked_home);
  if (const fs::path program = fs::read_symlink("/proc/self/exe", absent); !absent) {
    homes.push_back(program.parent_path());
  }
  for (const fs::path& home : homes) {
    for (const char* folder : {built, installed}) {
      if (exists(home / folder / file, absent)) return canonical(home / folder);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<fs::path> find_helper(std::string_view name) {
  const std::optional<fs::path> folder = folder_with(name, ".", SHMSIM_HELPERS_FROM_HOME);
  return folder ? std::optional(*folder / name) : std::nullopt;
}

std::optional<fs::path> find_headers() {
  return folder_with("shmsim/scenarios/plugin.hpp", "include", SHMSIM_HEADERS_FROM_HOME);
}

}  // namespace shmsim
