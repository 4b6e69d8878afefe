// An MPI library as data: how it moves messages, and which algorithm it picks for a call.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/profiles/profile.hpp"
#include "shmsim/algorithms/profiles/rules.hpp"
#include "shmsim/algorithms/profiles/settings.hpp"
#include "shmsim/algorithms/profiles/variables.hpp"
#include "shmsim/algorithms/registry.hpp"

namespace shmsim {

/// The steps by which the algorithm of a call was selected.
struct Selection {
  struct Step {
    Choice choice;
    std::string reason;  ///< The rule that chose it, or why the previous choice refused the call.
  };
  std::vector<Step> steps;  ///< The first choice, then each fall-back.
  /// The library's published behaviour does not cover this call, and the nearest rule was used.
  bool extrapolated = false;

  const Choice& ran() const { return steps.back().choice; }
};

class Library {
 public:
  /// Loads the built-in profile `name`, one of `profile_names()`, and applies `settings`. The
  /// registry must outlive the library. Throws InputError.
  Library(const Registry& registry, std::string_view name,
          const std::vector<Setting>& settings = {});
  Library(const Registry& registry, Profile profile, const std::vector<Setting>& settings = {});

  const std::string& name() const { return profile_.name; }
  const std::string& summary() const { return profile_.summary; }
  const Profile& profile() const { return profile_; }
  const Registry& registry() const { return *registry_; }
  const Messaging& messaging() const { return config_.messaging; }
  const CommCreation& creation() const { return config_.creation; }
  const rma::Policy& one_sided() const { return config_.one_sided; }
  const rma::ArmciPolicy& armci() const { return config_.armci; }

  /// Changes one of our own settings, such as an overhead. Throws InputError.
  void change(const Setting& setting) { apply(setting, config_); }

  /// Lists every valid key: shmsim's settings with their values, then the library's own variables.
  std::vector<SettingInfo> settings() const;
  /// What the user should know about the settings given, a sentence each.
  const std::vector<std::string>& notes() const { return notes_; }

  /// The number of collective calls on a new communicator before `Shape::established` is true.
  int calls_until_established() const { return static_cast<int>(config_.calls_until_established); }
  /// The number of calls after which the library has passed all its thresholds on counts of calls.
  int warm_up_calls() const;

  /// Starts from `asked`, or from the decision table if it is null, and follows the fall-backs. The
  /// fall-back `auto` means the table's next matching rule. A parameter that a fall-back names
  /// without a value keeps its previous value. Throws InputError if an algorithm refuses the call
  /// and has no fall-back.
  Selection select(const Shape& shape, const Choice* asked = nullptr) const;

 private:
  /// How the algorithm for one collective is selected.
  struct CollectivePolicy {
    std::vector<Rule> rules;  ///< The rules for several nodes come first.
    std::size_t rules_between_nodes = 0;
    /// The forced algorithm, as a user would type it, and the setting that forced it. Both are
    /// empty if none is forced.
    std::string forced;
    std::string forced_by;
    /// For each algorithm, the `:KEY=VALUE` text that overrides its defaults wherever it is chosen.
    std::map<std::string, std::string, std::less<>> arguments;
    /// Parsed choices, keyed by their text. They are parsed lazily, since most runs need one or
    /// two.
    mutable std::map<std::string, Choice, std::less<>> choices;
  };

  void apply_settings(const std::vector<TypedSetting>& effects);
  void refuse_contradictions(const std::vector<TypedSetting>& effects) const;
  void check_geometry(const Translation& translation) const;
  void read_tables(const VariableValues& variables);
  void configure_collective(const TypedSetting& effect);
  const CollectivePolicy& policy(Collective collective) const;
  const Choice& choice(Collective collective, std::string_view text) const;
  Selection::Step follow_table(const Shape& shape, std::size_t& next_rule) const;

  const Registry* registry_;
  Profile profile_;
  LibraryConfig config_;
  std::array<CollectivePolicy, collective_names.size()> policies_;
  std::vector<Condition> extrapolated_;
  std::vector<std::string> notes_;
};

}  // namespace shmsim
