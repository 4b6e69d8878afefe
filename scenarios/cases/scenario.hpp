// A list of values for each key. The lists multiply into cases.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/scenarios/cases/keys.hpp"

namespace shmsim {

/// Every function that takes the user's text throws InputError, naming where it was typed.
class Scenario {
 public:
  /// Each key has its preset.
  Scenario();

  /// The keys that a scenario file gives replace what they held.
  void read_file(const std::filesystem::path& path);

  /// `--key LIST`, once or several times, replaces what the key held. Each name given to `set`
  /// counts as a key of its own.
  void set_option(std::string_view key, const std::vector<std::string>& lists);

  /// The items of a key other than `set`.
  std::vector<std::string> items(std::string_view key) const;
  /// Whether the key has more than its preset.
  bool given(std::string_view key) const;
  const Controls& controls() const { return controls_; }

  /// With `all` written out as each algorithm of the operation.
  std::vector<Case> cases(const Registry& registry) const;

 private:
  struct Axis {
    const Key* key = nullptr;
    std::string setting;  ///< Which one, if the key is `set`.
    std::vector<Typed> items;
    bool given = false;
  };

  void set(const Key& key, const std::vector<std::string>& lists, const Source& source);
  void put(Axis axis);
  const Axis& axis_of(std::string_view key) const;
  static std::vector<Typed> items_for(const Axis& axis, Op op, const Registry& registry);
  double count_cases(const Registry& registry) const;
  void expand(std::size_t depth, const Case& outer, const Registry& registry,
              std::vector<Case>& cases) const;

  std::vector<Axis> axes_;  // In the order of `keys()`.
  Controls controls_;
};

}  // namespace shmsim
