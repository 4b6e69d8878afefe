#include "shmsim/algorithms/profiles/profile_file.hpp"

#include <algorithm>

#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

constexpr std::size_t max_file_bytes = 4 * mib;

}  // namespace

Profile load_profile(std::string_view name, const std::filesystem::path& directory) {
  const std::filesystem::path path = directory / name;
  std::error_code absent;
  const std::vector<std::string_view> names = profile_names();
  const bool is_file = lower_case(name).ends_with(".toml") || name.find('/') != std::string::npos ||
                       (std::ranges::count(names, name) == 0 && is_regular_file(path, absent));
  if (!is_file) return built_in_profile(name);
  return parse_profile(path.string(), read_text_file(path, max_file_bytes));
}

}  // namespace shmsim
