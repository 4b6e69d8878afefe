// A library's profile as its file states it. docs/libraries.md gives the format.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/call.hpp"
#include "shmsim/algorithms/profiles/settings.hpp"

namespace shmsim {

/// One of the real library's own variables, and what it means to us.
struct Variable {
  struct Word {
    std::string typed;
    std::string meaning;  ///< The value for `sets`; without those, a list of KEY=VALUE.
  };

  struct Target {
    /// One of our settings, `COLLECTIVE` to force an algorithm, or
    /// `COLLECTIVE.ALGORITHM.PARAMETER`, where the algorithm may be `forced`.
    std::string key;
    std::size_t less = 0;  ///< What the library counts in a size and we do not, such as headers.
  };

  std::string help;
  std::vector<Target> sets;
  std::string preset;       ///< What rules see while the variable is not set.
  bool is_switch = false;   ///< Rules see 0 or 1.
  std::vector<Word> words;  ///< The values that it takes; `SIZE`, or none at all, for any size.
  bool numbered = false;    ///< A word may also be given by its position.
  std::string needs;        ///< KEY=VALUE, without which the real library ignores the variable.
};

/// A setting, and where or how the user typed it.
struct TypedSetting {
  Setting setting;
  std::string origin;
};

struct Profile {
  using Dictionary = std::map<std::string, std::string, std::less<>>;

  /// Rules or a condition, which can be parsed once the variables have their values.
  struct Passage {
    std::string text;
    std::string origin;  ///< `FILE:LINE: KEY`
  };

  std::string name;  ///< Of a user's file: that of the built-in profile which it includes.
  std::string file;  ///< Empty if it is built in.
  std::string summary;
  Dictionary settings;
  /// Those of the user's file, which change the built-in ones as `--set` would.
  std::vector<TypedSetting> own_settings;
  using Tables = std::array<Passage, collective_names.size()>;
  Tables tables;
  /// For a communicator on several nodes, these rules come before those of `tables`.
  Tables between_nodes;
  /// Conditions under which the tables go beyond what is known of the real library.
  std::vector<Passage> extrapolated;
  std::map<std::string, Variable, std::less<>> variables;
  Dictionary prefixes;  ///< Another start for variables' names, and the start that it stands for.
  Dictionary mistakes;  ///< A name that the library does not read, and any that it does.
};

/// Our own comes first.
std::vector<std::string_view> profile_names();

/// Throws InputError with the valid names.
Profile built_in_profile(std::string_view name);

/// A user's TOML text, which includes a built-in profile. Throws InputError.
Profile parse_profile(std::string_view file, std::string_view text);

}  // namespace shmsim
