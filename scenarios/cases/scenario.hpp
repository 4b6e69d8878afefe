// A scenario holds a list of values for each key. Its cases are the lists' Cartesian product.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/scenarios/cases/keys.hpp"

namespace shmsim {

/// Every function that takes the user's text throws InputError, naming where it was typed.
class Scenario {
 public:
  /// Starts with every key at its default.
  Scenario();

  /// The values in the file replace the earlier values of the same keys.
  void read_file(const std::filesystem::path& path);

  /// Applies `--key LIST`, given once or several times, which replaces the key's earlier values.
  /// Each name given to `set` counts as a separate key.
  void set_option(std::string_view key, const std::vector<std::string>& lists);
  /// The same for a key whose values are numbers. Ranks that a command sets in this way stay as
  /// they are, and `ppn` only divides them among the nodes.
  void set_numbers(std::string_view key, const std::set<std::size_t>& numbers);

  /// The values of a key other than `set`.
  const std::vector<InputValue>& values(std::string_view key) const { return axis_of(key).items; }
  /// The text of each of those values.
  std::vector<std::string> items(std::string_view key) const;
  /// Whether the user gave the key, as opposed to leaving its default.
  bool given(std::string_view key) const;
  /// Calls `visit` with each value of each key, and the name of the key.
  template <class Visit>
  void for_each_value(Visit visit) const {
    for (const Axis& axis : axes_) {
      for (const InputValue& item : axis.items) visit(axis.key->name, item);
    }
  }
  const Controls& controls() const { return controls_; }

  /// Expands `all` into each algorithm of the operation, but leaves `all_ranks` as it is.
  std::vector<Case> cases(const Registry& registry) const;

 private:
  struct Axis {
    const Key* key = nullptr;
    std::string setting;  ///< The setting's name, if the key is `set`.
    std::vector<InputValue> items;
    bool given = false;
    bool is_from_command = false;
  };

  void set(const Key& key, const std::vector<std::string>& lists, const Source& source);
  void put(Axis axis);
  const Axis& axis_of(std::string_view key) const;
  static std::vector<InputValue> items_for(const Axis& axis, const Op* op,
                                           const Registry& registry);
  double count_cases(const Registry& registry) const;
  void expand(std::size_t depth, const Case& outer, const Registry& registry,
              std::vector<Case>& cases) const;

  std::vector<Axis> axes_;  // In the order of `keys()`.
  Controls controls_;
};

}  // namespace shmsim
