#include "shmsim/trace/recording/checksums.hpp"

#include <fstream>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/text_lines.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/trace/recording/crc32.hpp"
#include "shmsim/trace/recording/files.hpp"

namespace shmsim::recording {
namespace {

namespace fs = std::filesystem;

/// The anchor file and the global definitions, then each rank's events and mapping tables.
std::size_t number_of_files(std::size_t ranks) {
  return 2 + 2 * ranks;
}

fs::path file_at(const fs::path& directory, std::size_t position) {
  if (position < 2) return archive_paths(directory)[position];
  fs::path events = events_file(directory, position / 2 - 1);
  return position % 2 == 0 ? events : events.replace_extension("def");
}

std::string line_for(const fs::path& directory, const fs::path& file) {
  std::ifstream in(file, std::ios::binary);
  std::vector<char> block(64 * kib);
  std::uint32_t crc = 0;
  std::uint64_t bytes = 0;
  while (in.read(block.data(), std::ssize(block)).gcount() > 0) {
    crc = crc32(std::string_view(block.data(), in.gcount()), crc);
    bytes += in.gcount();
  }
  return fmt::format("{:08x} {} {}", crc, bytes, file.lexically_relative(directory).string());
}

/// Verifies the files that `list` names, and returns their number.
std::size_t check_files(const fs::path& directory, const fs::path& list) {
  const std::string text = read_text_file(list, 64 * mib);
  std::size_t position = 0;
  for (TextLines lines(text, list.native()); lines.next();) {
    if (lines.line().empty()) continue;
    const fs::path file = file_at(directory, position++);
    if (!exists(file)) throw InputError("{} is missing", file.string());
    if (line_for(directory, file) != lines.line()) {
      throw InputError("{} is truncated or damaged: it does not match {}", file.string(),
                       lines.origin());
    }
  }
  return position;
}

}  // namespace

void write_checksums(const fs::path& directory, int ranks) {
  std::string text;
  for (std::size_t position = 0; position < number_of_files(ranks); ++position) {
    text += line_for(directory, file_at(directory, position)) + '\n';
  }
  write_file(archive_paths(directory).back(), text);
}

Definitions read_checked_definitions(const fs::path& directory) {
  // Verify the files first, so that OTF2 never reads a damaged one.
  const fs::path list = archive_paths(directory).back();
  const std::size_t checked = exists(list) ? check_files(directory, list) : 0;
  Definitions definitions = read_definitions(directory);
  if (definitions.version > 1 && checked != number_of_files(definitions.ranks.size())) {
    throw InputError("{} is missing or truncated", list.string());
  }
  return definitions;
}

}  // namespace shmsim::recording
