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

/// Returns the entries in file order, except for `version`. That is 1 if absent, and must not
/// exceed `newest_version`. `source` names the file in messages. Throws InputError.
std::vector<TomlEntry> parse_toml(std::string_view text, std::string_view source,
                                  int newest_version);

/// A TOML string, on several lines if the text has several.
std::string toml_string(std::string_view text);

}  // namespace shmsim
