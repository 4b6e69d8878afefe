#include "shmsim/base/paths.hpp"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <vector>

#include <sys/stat.h>
#include <unistd.h>

#include "shmsim/base/errors.hpp"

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

constexpr std::chrono::days kept_for{30};

void remove_old_files(const fs::path& folder) {
  std::error_code taken_by_another;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, taken_by_another)) {
    const auto written = entry.last_write_time(taken_by_another);
    if (!taken_by_another && written < fs::file_time_type::clock::now() - kept_for) {
      fs::remove(entry, taken_by_another);
    }
  }
}

}  // namespace

std::optional<fs::path> find_helper(std::string_view name) {
  const std::optional<fs::path> folder = folder_with(name, ".", SHMSIM_HELPERS_FROM_HOME);
  return folder ? std::optional(*folder / name) : std::nullopt;
}

std::optional<fs::path> find_headers() {
  return folder_with("shmsim/scenarios/plugin.hpp", "include", SHMSIM_HEADERS_FROM_HOME);
}

fs::path private_folder(const UserFolder& parent, std::string_view name) {
  fs::path folder = environment(parent.variable);
  if (!folder.is_absolute()) folder = fs::path(environment("HOME")) / parent.within_home;
  if (!folder.is_absolute()) throw InputError("neither HOME nor {} is set", parent.variable);
  std::error_code reported_below;
  fs::create_directories(folder, reported_below);
  folder /= name;
  struct stat status{};
  if ((mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) ||
      lstat(folder.c_str(), &status) != 0) {
    throw InputError("cannot create {}: {}; {} names another place", folder.string(),
                     std::strerror(errno), parent.variable);
  }
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    throw InputError("{} must be a directory that only you can use; remove it", folder.string());
  }
  remove_old_files(folder);
  return folder;
}

std::string environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

}  // namespace shmsim
