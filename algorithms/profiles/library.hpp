// An MPI library as data: how it moves messages, and which algorithm it picks for a call.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/comm/abstract_library.hpp"
#include "shmsim/algorithms/profiles/profile.hpp"
#include "shmsim/algorithms/profiles/rules.hpp"
#include "shmsim/algorithms/profiles/settings.hpp"
#include "shmsim/algorithms/profiles/variables.hpp"

namespace shmsim {

class TuningFile;

class Library final : public AbstractLibrary {
 public:
  /// Loads the built-in profile `name`, one of `profile_names()`, and applies `settings`. The
  /// registry must outlive the library. Throws InputError.
  Library(const Registry& registry, std::string_view name,
          const std::vector<Setting>& settings = {});
  Library(const Registry& registry, Profile profile, const std::vector<Setting>& settings = {});

  const std::string& name() const { return profile_.name; }
  const std::string& summary() const { return profile_.summary; }
  const Profile& profile() const { return profile_; }

  /// The value of one of shmsim's own settings, other than `queue`.
  double value_of(std::string_view key) const { return find_setting(key).get(config_); }
  /// Changes one of shmsim's own settings, such as an overhead. Throws InputError.
  void change(std::string_view key, double value);
  void set_messaging(Messaging messaging) { config_.messaging = std::move(messaging); }

  /// Lists every valid key: shmsim's settings with their values, then the library's own variables.
  std::vector<SettingInfo> settings() const;
  /// What the user should know about the settings given, a sentence each.
  const std::vector<std::string>& notes() const { return notes_; }

  /// Why the real library would not read one of the files as shmsim does, or empty if it would.
  const std::string& misreading() const { return misreading_; }

  /// The real library's own file of rules, if a variable names one.
  const std::shared_ptr<const TuningFile>& tuning_file() const { return tuning_file_; }
  /// The algorithm that a setting forces. There must be one.
  const Choice& forced(Collective collective) const;
  /// Every choice that a setting forces or a rule of the profile names.
  std::vector<Choice> named_choices(Collective collective) const;

  Selection select(const Shape& shape, const Choice* asked = nullptr) const override;

 private:
  struct Forced {
    std::string algorithm;  ///< As a user would type it. Empty if none is forced.
    std::string origin;
    /// Only shmsim's own settings come before a component and a file of rules.
    bool outranks_all = false;
  };

  /// How the algorithm for one collective is selected.
  struct CollectivePolicy {
    std::vector<Rule> rules;  ///< The rules for several nodes come first.
    std::size_t rules_between_nodes = 0;
    std::vector<Rule> component_rules;
    Forced forced;
    Forced forced_vector_form;  ///< In MPI this is a separate collective, with its own variable.
    /// For each algorithm, the `:KEY=VALUE` text that overrides its defaults wherever it is chosen.
    std::map<std::string, std::string, std::less<>> arguments;
    /// Parsed choices, keyed by their text. They are parsed lazily, since most runs need one or
    /// two.
    mutable std::map<std::string, Choice, std::less<>> choices;
  };

  /// How far a selection has got through the choices that a policy offers.
  struct Position {
    std::size_t component_rule = 0;
    bool past_forced = false;
    bool past_file = false;
    std::size_t rule = 0;
    std::string unfollowed;  ///< Why shmsim cannot follow the file, if it cannot.
  };

  void apply_defaults(const Translation& translation);
  void apply_settings(const std::vector<TypedSetting>& effects);
  static void refuse_contradictions(const std::vector<TypedSetting>& effects);
  void check_geometry(const Translation& translation) const;
  void read_tables(const VariableValues& variables);
  void read_tuning_file(const Translation& translation);
  void configure_collective(const TypedSetting& effect);
  const CollectivePolicy& policy(Collective collective) const;
  const Choice& choice(Collective collective, std::string_view text) const;
  std::optional<Selection::Step> follow(std::span<const Rule> rules, std::string_view table,
                                        const Shape& shape, std::size_t& next_rule) const;
  std::optional<Selection::Step> follow_file(const Shape& shape, Position& position) const;
  Selection::Step next_choice(const Shape& shape, Position& position) const;

  Profile profile_;
  std::array<CollectivePolicy, collective_names.size()> policies_;
  std::shared_ptr<const TuningFile> tuning_file_;
  bool file_overrides_forced_ = false;
  std::vector<Condition> extrapolated_;
  std::vector<std::string> notes_;
  std::string misreading_;
};

/// Throws InputError unless a machine's rules, keyed by the collective, are valid.
void check_machine_rules(const Registry& registry, const std::map<std::string, std::string>& rules);

}  // namespace shmsim
