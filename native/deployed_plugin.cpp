#include "shmsim/native/deployed_plugin.hpp"

#include <fstream>
#include <sstream>

#include <fmt/ranges.h>

#include "shmsim/base/digest.hpp"
#include "shmsim/base/errors.hpp"

/// A digest of the headers that plugins are compiled with. The build generates it.
extern "C" const char shmsim_header_digest[];

namespace shmsim::native {
namespace {

/// After this come the headers' digest, the coverage if there is one, and a line with the digest of
/// all that precedes it.
constexpr std::string_view trailer_mark = "\nshmsim-deployed-1 ";

std::string bytes_in_file(const std::filesystem::path& file) {
  std::error_code absent;
  std::ostringstream contents;
  if (!is_regular_file(file, absent) || !(contents << std::ifstream(file).rdbuf())) {
    throw InputError("cannot read {}", file.string());
  }
  return std::move(contents).str();
}

}  // namespace

std::string deployed_contents(const std::filesystem::path& object,
                              const std::optional<Coverage>& coverage) {
  std::string contents = bytes_in_file(object);
  contents += fmt::format("{}{}", trailer_mark, std::string_view(shmsim_header_digest));
  if (coverage) {
    contents += fmt::format(" {} {}", coverage->max_bytes, fmt::join(coverage->ranks, " "));
  }
  contents += '\n';
  return contents + digest(contents);
}

DeployedPlugin read_deployed_plugin(const std::filesystem::path& file) {
  const std::string contents = bytes_in_file(file);
  const std::size_t start = contents.rfind(trailer_mark);
  const std::string_view covered = std::string_view(contents).substr(0, contents.rfind('\n') + 1);
  DeployedPlugin plugin{.file = file, .digest = digest(covered)};
  if (start == std::string::npos || contents.substr(covered.size()) != plugin.digest) {
    throw InputError("{} is not a file as `shmsim deploy` wrote it", file.string());
  }

  std::istringstream trailer{std::string(covered.substr(start + trailer_mark.size()))};
  std::string headers;
  trailer >> headers;
  if (headers != shmsim_header_digest) {
    throw InputError("{} is for another version of shmsim; run `shmsim deploy` again",
                     file.string());
  }
  if (Coverage coverage; trailer >> coverage.max_bytes) {
    for (int ranks = 0; trailer >> ranks;) coverage.ranks.insert(ranks);
    plugin.coverage = std::move(coverage);
  }
  return plugin;
}

}  // namespace shmsim::native
