// A TOML file as a flat list of values, each as it would be typed after an option. A value then
// has one parser, whether it came from a file or from the command line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace shmsim {

struct TomlEntry {
  std::string table;  ///< Empty at the top level.
  std::string key;
  std::vector<std::string> values;  ///< One, unless the value is an array.
  bool is_array = false;
  std::string origin;  ///< `FILE:LINE`

  /// Throws InputError if the value is an array.
  const std::string& value() const;
};

struct TomlFile {
  int version = 1;                 ///< 1 if the file states none.
  std::vector<TomlEntry> entries;  ///< In file order, without `version`.
};

/// The version must not exceed `newest_version`. `source` names the file in messages. Throws
/// InputError.
TomlFile parse_toml_file(std::string_view text, std::string_view source, int newest_version);

/// The same for a reader that treats all versions alike.
inline std::vector<TomlEntry> parse_toml(std::string_view text, std::string_view source,
                                         int newest_version) {
  return parse_toml_file(text, source, newest_version).entries;
}

/// A TOML string, on several lines if the text has several.
std::string toml_string(std::string_view text);

}  // namespace shmsim
