#include "shmsim/base/toml_entries.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include <toml++/toml.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/text_lines.hpp"

namespace shmsim {
namespace {

std::string as_typed(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  throw InputError("expected a string, a number, true or false, or an array of those");
}

void flatten(const toml::table& table, const std::string& table_name, std::string_view source,
             std::vector<TomlEntry>& entries) {
  std::vector<std::pair<std::string, const toml::node*>> members;
  for (const auto& [key, node] : table) members.emplace_back(key.str(), &node);
  std::ranges::sort(members, [](const auto& a, const auto& b) {
    return a.second->source().begin < b.second->source().begin;
  });

  for (const auto& [key, node] : members) {
    if (const toml::table* inner = node->as_table()) {
      flatten(*inner, table_name.empty() ? key : fmt::format("{}.{}", table_name, key), source,
              entries);
      continue;
    }
    TomlEntry entry{.table = table_name,
                    .key = key,
                    .is_array = node->is_array(),
                    .origin = fmt::format("{}:{}", source, node->source().begin.line)};
    blaming(fmt::format("{}: {}", entry.origin, key), [&, value = node] {
      if (const toml::array* items = value->as_array()) {
        for (const toml::node& item : *items) entry.values.push_back(as_typed(item));
      } else {
        entry.values.push_back(as_typed(*value));
      }
    });
    entries.push_back(std::move(entry));
  }
}

/// Returns a hint about the most likely mistake in a line that is not valid TOML, or nothing.
std::string_view advice_on(std::string_view line, std::string_view complaint) {
  const auto has = [&](std::string_view text) { return line.find(text) != std::string_view::npos; };
  if (complaint.find("utf-8") != std::string_view::npos) return "save the file as UTF-8";
  if (complaint.find(R"(after '\r')") != std::string_view::npos) return "end lines with LF or CRLF";
  if (complaint.find("redefine") != std::string_view::npos) return "give each key and table once";
  if (std::ranges::any_of(std::array{"“", "”", "„", "‘", "’"}, has)) return "use straight quotes";
  if (has("\u00A0")) return "it has a no-break space";
  if (line.starts_with(';') || line.starts_with("//")) return "a comment starts with #";
  if (has("\\")) return "a backslash needs single quotes around its text";
  if (!has("=")) return line.starts_with('[') ? "" : "a line is KEY = VALUE";
  return R"(text such as "4K" or "2..16" needs quotes, a list brackets, and a decimal a point)";
}

toml::table parse_table(std::string_view text, std::string_view source) {
  // toml++ limits the nesting of values, but a key with too many dots would overflow its stack.
  constexpr int max_dots = 4096;
  for (TextLines lines(text, source); lines.next();) {
    if (std::ranges::count(lines.line(), '.') <= max_dots) continue;
    throw InputError("{}: the line has over {} dots; split it", lines.origin(), max_dots);
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    TextLines lines(text, source);
    for (auto number = error.source().begin.line; number > 0 && lines.next();) --number;
    const std::string_view advice = advice_on(trim(lines.line()), error.description());
    throw InputError("{}: not valid TOML. {}{}", lines.origin(), error.description(),
                     advice.empty() ? "" : fmt::format(" ({})", advice));
  }
}

}  // namespace

const std::string& TomlEntry::value() const {
  if (is_array) throw InputError("{} takes one value, not an array", key);
  return values.front();
}

TomlFile parse_toml_file(std::string_view text, std::string_view source, int newest_version) {
  TomlFile file;
  std::vector<TomlEntry>& entries = file.entries;
  flatten(parse_table(text, source), "", source, entries);

  const auto version = std::ranges::find_if(entries, [](const TomlEntry& entry) {
    return entry.table.empty() && lower_case(entry.key) == "version";
  });
  if (version == entries.end()) return file;
  blaming(version->origin + ": version", [&] {
    file.version = static_cast<int>(parse_integer(version->value(), 1, 1'000'000));
    if (file.version > newest_version) {
      throw InputError("this shmsim reads up to version {}, and the file has version {}",
                       newest_version, version->value());
    }
  });
  entries.erase(version);
  return file;
}

std::string toml_string(std::string_view text) {
  const auto plain = [](char letter) { return letter == '\n' || (letter >= ' ' && letter <= '~'); };
  if (text.find('\n') != std::string_view::npos && text.find("'''") == std::string_view::npos &&
      std::ranges::all_of(text, plain)) {
    return fmt::format("'''\n{}'''", text);  // TOML drops the newline after the opening quotes.
  }
  const toml::value<std::string> value{std::string(text)};
  std::ostringstream escaped;
  escaped << toml::toml_formatter(value, toml::format_flags::none);
  return escaped.str();
}

}  // namespace shmsim
