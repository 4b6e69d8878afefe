// A library's profile as its file states it. docs/libraries.md gives the format.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/call.hpp"
#include "shmsim/algorithms/profiles/settings.hpp"

namespace shmsim {

/// One of the real library's own variables, and its mapping to shmsim's settings.
struct Variable {
  struct Word {
    std::string typed;
    /// The value for each key in `sets`. If `sets` is empty, a list of KEY=VALUE.
    std::string meaning;
  };

  struct Target {
    /// One of our settings, `COLLECTIVE` or its vector form to force an algorithm, or
    /// `COLLECTIVE.ALGORITHM.PARAMETER`, where the algorithm may be `forced`.
    std::string key;
    /// Subtracted from a size: bytes that the library counts and shmsim does not, such as headers.
    std::size_t less = 0;
  };

  /// What the file holds that the variable names, if it names one.
  enum class File : std::uint8_t { none, mca_params, rules, selection_tree };

  std::string help;
  std::vector<Target> sets;
  std::string default_value;  ///< The value that rules see while the variable is not set.
  bool is_switch = false;     ///< Rules see 0 or 1.
  /// The valid values. The word `SIZE`, or an empty list, allows any size.
  std::vector<Word> words;
  bool numbered = false;  ///< A word may also be given by its position.
  /// The value may be several words with commas between them. Their meanings are joined by `+`. The
  /// first word stands for none of the others.
  bool is_list = false;
  std::string needs;  ///< KEY=VALUE, without which the real library ignores the variable.
  File file = File::none;
  bool overrides_forced = false;  ///< The file's rules come before an algorithm that is forced.
};

/// A setting, and where or how the user typed it.
struct TypedSetting {
  Setting setting;
  std::string origin;
  bool by_variable = false;  ///< It follows from one of the real library's variables.
};

struct Profile {
  using Dictionary = std::map<std::string, std::string, std::less<>>;

  /// The text of rules or of a condition. It is parsed later, once the variables have values.
  struct SourceText {
    std::string text;
    std::string origin;  ///< `FILE:LINE: KEY`

    bool operator==(const SourceText&) const = default;
  };

  /// An overhead as a built-in file states it. See overheads.hpp for the fitted values.
  struct OverheadEstimate {
    std::string file;  ///< The profile or part. Profiles that include it share the overhead.
    double cycles = 0;
  };

  std::string name;  ///< For a user's file, the name of the built-in profile that it includes.
  std::string file;  ///< Empty if it is built in.
  std::string summary;
  Dictionary settings;
  /// Defaults that replace those of `settings` if the library ends up using XPMEM.
  Dictionary with_xpmem;
  /// If false, a library that would use XPMEM by default does without it.
  bool host_has_xpmem = true;
  std::map<std::string, OverheadEstimate, std::less<>> overhead_estimates;
  /// Overheads in cycles that were fitted to a machine. They override `settings`.
  std::map<std::string, double> fitted_overheads;
  /// The settings of a user's file. They override the built-in ones as `--set` would.
  std::vector<TypedSetting> own_settings;
  using Tables = std::array<SourceText, collective_names.size()>;
  /// For a call, the first of these three that has a rule decides.
  Tables own_tables;      ///< Those of a user's file.
  Tables machine_tables;  ///< Those that were derived from the machine.
  Tables tables;
  /// For a communicator on several nodes, these rules come before those of `tables`.
  Tables between_nodes;
  /// The rules of a component that outranks the one with the tables. They come before all other
  /// rules, and before an algorithm that a variable forces.
  Tables component;
  /// Conditions under which the tables go beyond what is known of the real library.
  std::vector<SourceText> extrapolated;
  std::map<std::string, Variable, std::less<>> variables;
  Dictionary prefixes;  ///< Maps an alternative prefix of variable names to the usual prefix.
  /// Maps a name that the library does not read to the correct name, if there is one.
  Dictionary mistakes;
  /// For machines that the real library recognises, its settings and its variables' defaults there.
  std::map<std::string, Dictionary, std::less<>> machines;
  Dictionary machine_settings;  ///< Those that `adapt_to` has applied.

  /// Applies the entry of `machines` that has this name, if there is one.
  void adapt_to(std::string_view machine);

  /// Takes a machine's rules, keyed by the collective, if this is shmsim's own library. Throws
  /// InputError.
  void choose_by(const std::map<std::string, std::string>& rules);

  bool prefers_xpmem() const;
};

/// The names of the built-in profiles. shmsim's own comes first.
std::vector<std::string_view> profile_names();

/// Throws InputError with the valid names.
Profile built_in_profile(std::string_view name);

/// A user's TOML text, which includes a built-in profile. Throws InputError.
Profile parse_profile(std::string_view file, std::string_view text);

/// A built-in profile, or a `.toml` file whose path is relative to `directory`. Throws
/// InputError.
Profile load_profile(std::string_view name, const std::filesystem::path& directory = {});

}  // namespace shmsim
