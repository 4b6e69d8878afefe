#include "shmsim/algorithms/profiles/mca_params.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/text_lines.hpp"

namespace shmsim {
namespace {

bool is_mca_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '.';
  });
}

/// Removes the comments that may start a line. One in the style of C can span lines.
std::string_view after_comments(std::string_view line, bool& in_comment) {
  while (in_comment || line.starts_with("/*")) {
    const std::size_t end = line.find("*/", in_comment ? 0 : 2);
    in_comment = end == std::string_view::npos;
    if (in_comment) return {};
    line = trim(line.substr(end + 2));
  }
  return line.starts_with('#') || line.starts_with("//") ? std::string_view() : line;
}

/// Takes a word from the front of a line. Quotes may enclose spaces.
std::string take_word(std::string_view& line) {
  const bool quoted = line.starts_with('"') || line.starts_with('\'');
  const std::size_t end =
      std::min(quoted ? line.find(line.front(), 1) : line.find_first_of(" \t"), line.size());
  std::string word(quoted ? line.substr(1, end - 1) : line.substr(0, end));
  line = trim(line.substr(std::min(end + 1, line.size())));
  return word;
}

/// Reads a line of `mpirun`'s options `--mca NAME VALUE` and `-x NAME=VALUE`.
void read_options(std::string_view line, const std::string& origin, std::vector<McaParam>& params) {
  while (!line.empty() && !line.starts_with('#')) {
    const std::string option = take_word(line);
    const std::string argument = take_word(line);
    if (option == "-mca" || option == "--mca") {
      params.push_back({{argument, take_word(line)}, origin});
    } else if (option != "-x" && option != "--x") {
      throw InputError("{}: '{:.80}' is neither --mca nor -x", origin, option);
    } else if (argument.find('=') != std::string::npos) {
      params.push_back({parse_setting(argument), origin, /*is_environment=*/true});
    }
  }
}

void read_assignment(std::string_view line, const std::string& origin,
                     std::vector<McaParam>& params) {
  const Setting setting = parse_setting(line);
  if (line.find('=') == std::string_view::npos || !is_mca_name(setting.key)) {
    throw InputError("{}: '{:.80}' is not NAME = VALUE", origin, line);
  }
  if (setting.key != "mca_base_env_list") {
    params.push_back({setting, origin});
    return;
  }
  for (const std::string_view item : split(setting.value, ';')) {
    if (item.find('=') == std::string_view::npos) continue;
    params.push_back({parse_setting(item), origin, /*is_environment=*/true});
  }
}

}  // namespace

std::vector<McaParam> read_mca_params(const std::string& path) {
  const std::string text = read_text_file(path, 4 * mib);
  std::vector<McaParam> params;
  bool in_comment = false;
  for (TextLines lines(text, path); lines.next();) {
    const std::string whole = normalise_spaces(lines.line());
    const std::string_view line = after_comments(whole, in_comment);
    if (line.empty()) continue;
    (line.starts_with('-') ? read_options : read_assignment)(line, lines.origin(), params);
  }
  return params;
}

bool selects(std::string_view components, std::initializer_list<std::string_view> names) {
  const bool excludes = components.starts_with('^');
  const auto is_it = [&](std::string_view name) {
    return std::ranges::count(names, trim(name)) > 0;
  };
  return components.empty() ||
         std::ranges::any_of(split(components.substr(excludes ? 1 : 0), ','), is_it) != excludes;
}

bool has_windows_encoding(const std::filesystem::path& path) {
  return starts_with_byte_order_mark(path) ||
         (is_regular_file(path) && read_text_file(path, 4 * mib).find('\r') != std::string::npos);
}

std::string plain_mca_value(const std::string& value, const Variable& variable) {
  if (variable.file != Variable::File::none) return value;
  if (!variable.is_switch && variable.words.empty()) {
    if (value.starts_with("0x")) return std::to_string(std::strtoull(value.c_str(), nullptr, 16));
    return std::string(split(value, '#').front());
  }
  if (value.find('#') != std::string::npos) {
    throw InputError("Open MPI takes the comment as part of the value; give it a line of its own");
  }
  if (variable.is_switch && (value == "enabled" || value == "t" || value == "y")) return "1";
  if (variable.is_switch && (value == "disabled" || value == "f" || value == "n")) return "0";
  return value;
}

}  // namespace shmsim
