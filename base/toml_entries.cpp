#include "shmsim/base/toml_entries.hpp"

#include <algorithm>
#include <sstream>

#include <toml++/toml.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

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

toml::table parse_table(std::string_view text, std::string_view source) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError("{}:{}: not valid TOML. {} (text such as \"4K\" needs quotes)", source,
                     error.source().begin.line, error.description());
  }
}

}  // namespace

const std::string& TomlEntry::value() const {
  if (is_array) throw InputError("{} takes one value, not an array", key);
  return values.front();
}

std::vector<TomlEntry> parse_toml(std::string_view text, std::string_view source,
                                  int newest_version) {
  std::vector<TomlEntry> entries;
  flatten(parse_table(text, source), "", source, entries);

  const auto version = std::ranges::find_if(entries, [](const TomlEntry& entry) {
    return entry.table.empty() && entry.key == "version";
  });
  if (version == entries.end()) return entries;
  blaming(version->origin + ": version", [&] {
    if (parse_integer(version->value(), 1, 1'000'000) > newest_version) {
      throw InputError("this shmsim reads up to version {}, and the file has version {}",
                       newest_version, version->value());
    }
  });
  entries.erase(version);
  return entries;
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
