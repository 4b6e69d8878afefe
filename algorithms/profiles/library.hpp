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

/// How a call came to its algorithm.
struct Selection {
  struct Step {
    Choice choice;
    std::string reason;  ///< The rule that chose it, or why the step before refused.
  };
  std::vector<Step> steps;  ///< The first choice, then each fall-back.
  /// The library's published behaviour does not cover this call, and the nearest rule was used.
  bool extrapolated = false;

  const Choice& ran() const { return steps.back().choice; }
};

class Library {
 public:
  /// The built-in profile `name`, one of `profile_names()`, with `settings` applied. The registry
  /// outlives the library. Throws InputError.
  Library(const Registry& registry, std::string_view name,
          const std::vector<Setting>& settings = {});
  Library(const Registry& registry, Profile profile, const std::vector<Setting>& settings = {});

  const std::string& name() const { return profile_.name; }
  const std::string& summary() const { return profile_.summary; }
  const Profile& profile() const { return profile_; }
  const Registry& registry() const { return *registry_; }
  const Messaging& messaging() const { return tuning_.messaging; }
  const Creation& creation() const { return tuning_.creation; }
  const rma::Policy& one_sided() const { return tuning_.one_sided; }
  const rma::ArmciPolicy& armci() const { return tuning_.armci; }

  /// Changes one of our own settings, such as an overhead. Throws InputError.
  void change(const Setting& setting) { apply(setting, tuning_); }

  /// Every key that `settings` may hold: ours with their present values, then the library's own.
  std::vector<SettingInfo> settings() const;
  /// What the user should know about the settings given, a sentence each.
  const std::vector<std::string>& notes() const { return notes_; }

  /// The collective calls that a new communicator makes before its shapes are `established`.
  int calls_until_established() const { return static_cast<int>(tuning_.calls_until_established); }
  /// The calls after which every threshold of the library has been passed.
  int warm_up_calls() const;

  /// Follows `asked`, or the decision table if it is null, through each fall-back. The fall-back
  /// `auto` is the table's next rule that matches, and a parameter that a fall-back names without a
  /// value keeps its own. Throws InputError if the algorithm cannot take the call and has none.
  Selection select(const Shape& shape, const Choice* asked = nullptr) const;

 private:
  /// How one collective is decided.
  struct Policy {
    std::vector<Rule> rules;  ///< Those between nodes come first.
    std::size_t rules_between_nodes = 0;
    /// As a user would type it, and the setting that forced it. Empty if none did.
    std::string forced;
    std::string forced_by;
    /// By algorithm: the `:KEY=VALUE` that replace its presets wherever it is chosen.
    std::map<std::string, std::string, std::less<>> arguments;
    /// By their text, read at their first use: most runs need one or two.
    mutable std::map<std::string, Choice, std::less<>> choices;
  };

  void tune(const std::vector<TypedSetting>& effects);
  void refuse_contradictions(const std::vector<TypedSetting>& effects) const;
  void check_geometry(const Translation& translation) const;
  void read_tables(const VariableValues& variables);
  void steer(const TypedSetting& effect);
  const Policy& policy(Collective collective) const;
  const Choice& choice(Collective collective, std::string_view text) const;
  Selection::Step follow_table(const Shape& shape, std::size_t& next_rule) const;

  const Registry* registry_;
  Profile profile_;
  Tuning tuning_;
  std::array<Policy, collective_names.size()> policies_;
  std::vector<Condition> extrapolated_;
  std::vector<std::string> notes_;
};

}  // namespace shmsim
