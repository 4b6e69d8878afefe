#include "shmsim/trace/recording/files.hpp"

#include <string>
#include <vector>

#include <fmt/core.h>

namespace shmsim::recording {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view part_prefix = "part-";

}  // namespace

fs::path directory_of_job(const fs::path& directory, int job) {
  return job == 1 ? directory : directory / fmt::format("job-{}", job);
}

int claim_job(const fs::path& directory) {
  int job = 1;
  while (!create_directories(part_of(directory_of_job(directory, job), 0))) ++job;
  return job;
}

fs::path part_of(const fs::path& directory, int rank) {
  return directory / fmt::format("{}{}", part_prefix, rank);
}

void remove_parts(const fs::path& directory) {
  for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(directory), {})) {
    if (entry.filename().string().starts_with(part_prefix)) remove_all(entry);
  }
}

fs::path events_file(const fs::path& directory, std::uint64_t rank) {
  return directory / archive_name / fmt::format("{}.evt", rank);
}

std::array<fs::path, 4> archive_paths(const fs::path& directory) {
  const std::string stem = directory / archive_name;
  return {stem + ".otf2", stem + ".def", stem, stem + ".crc"};
}

}  // namespace shmsim::recording
