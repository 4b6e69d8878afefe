#include "shmsim/algorithms/profiles/library.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "shmsim/algorithms/profiles/rules_file.hpp"
#include "shmsim/algorithms/profiles/selection_tree.hpp"
#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

using Effect = TypedSetting;

/// More fall-backs than this for one call can only be a cycle.
constexpr std::size_t max_steps = 16;

/// In a fall-back, a parameter without a value keeps the one that it had: `chain:segsize`.
std::string with_inherited(std::string_view fallback, const Arguments& had) {
  std::string text;
  for (const std::string_view piece : split(fallback, ':')) {
    const auto kept = std::ranges::find(had.values(), piece, &Arguments::Value::name);
    text += fmt::format("{}{}", text.empty() ? "" : ":", piece);
    if (kept != had.values().end()) text += "=" + kept->text;
  }
  return text;
}

/// Returns why `choice` cannot take the call, if it cannot. When the obstacle is that the call
/// spans nodes, an algorithm that was not requested by name falls back to the table's next rule.
std::optional<Refusal> refusal_of(const Registry& registry, const Choice& choice,
                                  const Shape& shape, bool was_asked) {
  const Algorithm& algorithm = *choice.algorithm;
  if (shape.nodes > 1 && algorithm.implementation.needs_shared_memory) {
    return Refusal{"needs all its ranks on one node", was_asked ? "" : "auto"};
  }
  for (const Parameter& parameter : algorithm.parameters) {
    if (shape.nodes == 1 || parameter.name != "across") continue;
    const auto step = registry.parse_step(parameter, choice.arguments.text(parameter));
    if (step && step->algorithm->implementation.needs_shared_memory) {
      return Refusal{"cannot join nodes by an `across` that needs all its ranks on one",
                     was_asked ? "" : "auto"};
    }
  }
  return algorithm.refuses ? algorithm.refuses(shape, choice.arguments) : std::nullopt;
}

/// Expands `*.ALGORITHM.PARAMETER` for the collectives that have this algorithm.
std::vector<Effect> in_each_collective(const Registry& registry, const Effect& effect) {
  const std::string& key = effect.setting.key;
  const std::vector<std::string_view> path = split(key, '.');
  std::vector<Effect> effects;
  for (std::size_t index = 0; index < collective_names.size() && path.size() == 3; ++index) {
    const auto algorithms = registry.algorithms(static_cast<Collective>(index));
    if (std::ranges::count(algorithms, path[1], &Algorithm::name) == 0) continue;
    effects.push_back(effect);
    effects.back().setting.key.replace(0, 1, collective_names[index]);
  }
  if (effects.empty()) throw InputError("'{}' names no algorithm's parameter", key);
  return effects;
}

/// The summary that ARMCI-MPI prints at start-up when ARMCI_VERBOSE is set.
std::string armci_summary(std::string_view library, const LibraryConfig& config) {
  std::string text = fmt::format("ARMCI-MPI over {} has", library);
  for (const auto& [key, value, help] : describe(config)) {
    if (key.starts_with("ARMCI_")) text += fmt::format(" {}={}", key, value);
  }
  return text;
}

}  // namespace

Library::Library(const Registry& registry, std::string_view name,
                 const std::vector<Setting>& settings)
    : Library(registry, built_in_profile(name), settings) {}

Library::Library(const Registry& registry, Profile profile, const std::vector<Setting>& settings)
    : AbstractLibrary(registry), profile_(std::move(profile)) {
  Translation translation = translate(profile_, settings);
  notes_ = std::move(translation.notes);
  misreading_ = translation.misreading;
  apply_defaults(translation);
  for (const auto& [key, cycles] : profile_.fitted_overheads) change(key, cycles);
  for (const auto* effects : {&translation.effects_of_file, &translation.effects}) {
    apply_settings(*effects);
    refuse_contradictions(*effects);
  }
  check_geometry(translation);
  if (armci().verbose) notes_.push_back(armci_summary(name(), config_));
  read_tables(translation.values);
  read_tuning_file(translation);
  if (!misreading_.empty()) notes_.push_back(misreading_);
}

// Some defaults depend on XPMEM, so this first finds out whether the library will use it.
void Library::apply_defaults(const Translation& translation) {
  std::optional<bool> asked;
  for (const auto* effects : {&translation.effects_of_file, &translation.effects}) {
    for (const Effect& effect : *effects) {
      if (effect.setting.key != "xpmem") continue;
      asked = blaming(effect.origin, [&] { return parse_switch(effect.setting.value); });
    }
  }
  Profile::Dictionary settings = profile_.settings;
  if (asked.value_or(profile_.prefers_xpmem() && profile_.host_has_xpmem)) {
    for (const auto& [key, value] : profile_.with_xpmem) settings[key] = value;
  } else if (!asked && profile_.prefers_xpmem()) {
    settings["xpmem"] = "off";
    notes_.push_back(fmt::format("{} runs without XPMEM, which only a simulation offers", name()));
  }
  std::vector<Effect> defaults;
  defaults.reserve(settings.size());
  for (const auto& [key, value] : settings) {
    defaults.push_back({{key, value}, fmt::format("profile {}: {}", name(), key)});
  }
  apply_settings(defaults);
}

void Library::change(std::string_view key, double value) {
  const SettingField& field = find_setting(key);
  blaming(key, [&] { field.check(value); });
  field.set(config_, value);
}

void Library::read_tables(const VariableValues& variables) {
  const auto append = [&](std::vector<Rule>& rules, Collective collective,
                          const Profile::SourceText& table, bool may_be_typed) {
    blaming(table.origin, [&] {
      for (Rule& rule : parse_rules(table.text, variables)) {
        // Parse a user's algorithm names now, so that a misspelling is reported before the run.
        if (may_be_typed) {
          for (const Rule::Band& band : rule.bands) choice(collective, band.algorithm);
        }
        rules.push_back(std::move(rule));
      }
    });
  };
  const bool is_file = !profile_.file.empty();
  for (std::size_t index = 0; index < policies_.size(); ++index) {
    const auto collective = static_cast<Collective>(index);
    CollectivePolicy& decided = policies_[index];
    append(decided.component_rules, collective, profile_.component[index], is_file);
    append(decided.rules, collective, profile_.between_nodes[index], is_file);
    decided.rules_between_nodes = decided.rules.size();
    append(decided.rules, collective, profile_.own_tables[index], true);
    append(decided.rules, collective, profile_.machine_tables[index], true);
    append(decided.rules, collective, profile_.tables[index], false);
  }
  for (const Profile::SourceText& condition : profile_.extrapolated) {
    blaming(condition.origin, [&] { extrapolated_.emplace_back(condition.text, variables); });
  }
}

void Library::read_tuning_file(const Translation& translation) {
  if (!translation.tuning_file) return;
  const std::string& path = translation.tuning_file->value;
  const Variable& variable = profile_.variables.at(translation.tuning_file->key);
  blaming(translation.tuning_file->key, [&] {
    if (variable.file == Variable::File::rules) {
      tuning_file_ = std::make_shared<RulesFile>(path, profile_, *registry_);
    } else {
      tuning_file_ = std::make_shared<SelectionTree>(path, profile_, translation.given);
      if (starts_with_byte_order_mark(path)) {
        misreading_ =
            fmt::format("MPICH aborts at the byte order mark of {}; save it without one", path);
      }
    }
  });
  file_overrides_forced_ = variable.overrides_forced;
  notes_.insert(notes_.end(), tuning_file_->notes().begin(), tuning_file_->notes().end());
}

// Two names can refer to the same setting. Their values are compared after parsing, since one value
// can have several spellings.
void Library::refuse_contradictions(const std::vector<Effect>& effects) {
  const auto outcome = [&](const Effect& effect) {
    const auto& [key, value] = effect.setting;
    if (std::ranges::count(setting_keys(), key) == 0) return lower_case(value);
    return canonical_value(effect.setting);
  };
  for (auto first = effects.begin(); first != effects.end(); ++first) {
    for (const Effect& second : std::span(first + 1, effects.end())) {
      if (first->setting.key != second.setting.key || outcome(*first) == outcome(second)) continue;
      throw InputError("{} and {} disagree about {}; give only one", first->origin, second.origin,
                       second.setting.key);
    }
  }
}

// The error message starts with shmsim's name for a size. The user may have set that size under
// another name or in a file, so this adds the setting's origin.
void Library::check_geometry(const Translation& translation) const {
  try {
    shmsim::check_geometry(messaging());
  } catch (const InputError& error) {
    const std::string_view complaint = error.what();
    const std::string_view key = complaint.substr(0, complaint.find(' '));
    for (const auto* effects : {&translation.effects, &translation.effects_of_file}) {
      for (const Effect& effect : *effects) {
        if (effect.setting.key != key) continue;
        if (effect.origin.starts_with(fmt::format("{}=", key))) throw;
        throw InputError("{}: {}", effect.origin, complaint);
      }
    }
    if (profile_.file.empty()) throw;
    throw InputError("{}: {}", profile_.file, complaint);
  }
}

// Applies the settings in a fixed order, so that the order in which they were given has no effect.
void Library::apply_settings(const std::vector<Effect>& effects) {
  const std::vector<std::string_view> keys = setting_keys();
  const auto turn = [&](const Effect* effect) {
    const std::string& key = effect->setting.key;
    const bool is_parameter = key.find('.') != std::string::npos;
    return std::tuple(std::ranges::find(keys, key) - keys.begin(), is_parameter, effect);
  };
  std::vector<const Effect*> ordered(effects.size());
  std::ranges::transform(effects, ordered.begin(), [](const Effect& effect) { return &effect; });
  std::ranges::sort(ordered, {}, turn);
  for (const Effect* effect : ordered) {
    const std::string_view subject = split(effect->setting.key, '.').front();
    blaming(effect->origin, [&] {
      if (collective_of(subject)) {
        configure_collective(*effect);
      } else if (subject == "*") {
        for (const Effect& one : in_each_collective(*registry_, *effect)) configure_collective(one);
      } else {
        apply(effect->setting, *registry_, config_);
      }
    });
    if (has_no_use_for(config_, effect->setting.key)) {
      notes_.push_back(
          fmt::format("{} has no effect on the {} queue", effect->origin, messaging().queue->name));
    }
  }
}

void Library::configure_collective(const Effect& effect) {
  const std::vector<std::string_view> path = split(effect.setting.key, '.');
  const Collective collective = collective_of(path[0]).value();
  CollectivePolicy& policy = policies_[static_cast<std::size_t>(collective)];
  const std::string argument = fmt::format(":{}={}", path.back(), effect.setting.value);
  // Each text is parsed here, so that a bad value is refused before anything runs.
  const auto has_parameter = [&](const std::string& text) {
    const Algorithm& algorithm = *registry_->parse(collective, text).algorithm;
    return std::ranges::count(algorithm.parameters, path.back(), &Parameter::name) > 0;
  };
  std::string& forced = policy.forced.algorithm;
  if (path.size() == 1) {
    const bool is_plain = path[0] == name_of(collective, collective_names);
    Forced& form = is_plain ? policy.forced : policy.forced_vector_form;
    form = {registry_->parse(collective, effect.setting.value).text(), effect.origin,
            !effect.by_variable};
  } else if (path[1] != "forced") {
    registry_->parse(collective, std::string(path[1]) + argument);
    policy.arguments[std::string(path[1])] += argument;
  } else if (!forced.empty() && has_parameter(forced)) {
    forced = registry_->parse(collective, forced + argument).text();
  } else {
    notes_.push_back(
        fmt::format("{} has no effect unless a variable forces an algorithm for {} that has a {}",
                    effect.origin, path[0], path.back()));
  }
}

std::vector<SettingInfo> Library::settings() const {
  std::vector<SettingInfo> lines = describe(config_);
  for (const auto& [key, variable] : profile_.variables) {
    std::string help = variable.help;
    for (const Variable::Target& target : variable.sets) {
      if (variable.help.empty()) help += (help.empty() ? "Sets " : ", ") + target.key;
    }
    for (const Variable::Word& word : variable.words) {
      help += (&word == &variable.words.front() ? ": " : ", ") + word.typed;
    }
    lines.push_back({key, variable.default_value, help});
  }
  return lines;
}

const Library::CollectivePolicy& Library::policy(Collective collective) const {
  return policies_[static_cast<std::size_t>(collective)];
}

const Choice& Library::choice(Collective collective, std::string_view text) const {
  const CollectivePolicy& decided = policy(collective);
  if (const auto known = decided.choices.find(text); known != decided.choices.end()) {
    return known->second;
  }
  std::string full(text);
  const std::string_view algorithm = text.substr(0, text.find(':'));
  const auto added = decided.arguments.find(algorithm);
  if (added != decided.arguments.end()) full.insert(algorithm.size(), added->second);
  return decided.choices.emplace(text, registry_->parse(collective, full)).first->second;
}

std::optional<Selection::Step> Library::follow(std::span<const Rule> rules, std::string_view table,
                                               const Shape& shape, std::size_t& next_rule) const {
  while (next_rule < rules.size()) {
    const Rule& rule = rules[next_rule++];
    if (!rule.condition.holds(shape)) continue;
    const std::size_t band = rule.band_of(shape.bytes);
    std::string calls = rule.phrase(band);
    if (calls.empty()) calls = rules.size() == 1 ? "every call" : "all remaining calls";
    if (shape.nodes > 1) calls += " across nodes";
    return Selection::Step{choice(shape.collective, rule.bands[band].algorithm),
                           fmt::format("{}'s {} {} picks it for {}", name(),
                                       name_of(shape.collective, collective_names), table, calls)};
  }
  return std::nullopt;
}

const Choice& Library::forced(Collective collective) const {
  return choice(collective, policy(collective).forced.algorithm);
}

std::vector<Choice> Library::named_choices(Collective collective) const {
  const CollectivePolicy& decided = policy(collective);
  std::vector<Choice> choices;
  const auto add = [&](const std::string& text) {
    if (text.empty() || std::ranges::count(choices, choice(collective, text)) > 0) return;
    choices.push_back(choice(collective, text));
  };
  add(decided.forced.algorithm);
  add(decided.forced_vector_form.algorithm);
  for (const auto* rules : {&decided.component_rules, &decided.rules}) {
    for (const Rule& rule : *rules) {
      for (const Rule::Band& band : rule.bands) add(band.algorithm);
    }
  }
  return choices;
}

std::optional<Selection::Step> Library::follow_file(const Shape& shape, Position& position) const {
  if (!tuning_file_ || std::exchange(position.past_file, true)) return std::nullopt;
  const std::optional<TuningFile::Verdict> verdict = tuning_file_->select(shape);
  if (!verdict) return std::nullopt;
  if (verdict->algorithm.empty()) {
    position.unfollowed = verdict->reason;
    return std::nullopt;
  }
  return Selection::Step{choice(shape.collective, verdict->algorithm), verdict->reason};
}

Selection::Step Library::next_choice(const Shape& shape, Position& position) const {
  const CollectivePolicy& decided = policy(shape.collective);
  const Forced& by_setting = is_vector_form(shape) ? decided.forced_vector_form : decided.forced;
  if (position.past_forced || !by_setting.outranks_all) {
    auto step = follow(decided.component_rules, "component", shape, position.component_rule);
    if (!step && file_overrides_forced_) step = follow_file(shape, position);
    if (step) return *step;
  }
  if (!std::exchange(position.past_forced, true) && !by_setting.algorithm.empty()) {
    return {choice(shape.collective, by_setting.algorithm), by_setting.origin + " forces it"};
  }
  const auto rules =
      std::span(decided.rules).subspan(shape.nodes > 1 ? 0 : decided.rules_between_nodes);
  std::size_t next_rule = position.rule;
  const std::optional<Selection::Step> usual = follow(rules, "table", shape, next_rule);
  if (tuning_file_ && !(usual && tuning_file_->yields_to(usual->choice))) {
    if (auto step = follow_file(shape, position)) return *step;
  }
  position.rule = next_rule;
  if (usual) return *usual;
  throw InputError("{} has no {} rule for {} ranks and {} bytes",
                   profile_.file.empty() ? name() : profile_.file,
                   name_of(shape.collective, collective_names), shape.ranks, shape.bytes);
}

Selection Library::select(const Shape& shape, const Choice* asked) const {
  Selection selection;
  Position position;
  if (asked != nullptr) {
    const bool adjusted = policy(shape.collective).arguments.contains(asked->algorithm->name);
    selection.steps.push_back(
        {adjusted ? choice(shape.collective, asked->text()) : *asked, "it was asked for"});
  } else {
    selection.steps.push_back(next_choice(shape, position));
  }

  while (true) {
    const Choice& tried = selection.ran();
    const std::optional<Refusal> refusal =
        refusal_of(*registry_, tried, shape, asked != nullptr && selection.steps.size() == 1);
    if (!refusal) break;
    std::string reason = fmt::format("{} {}", tried.algorithm->name, refusal->reason);
    if (refusal->fallback.empty()) throw InputError("{}", reason);
    if (selection.steps.size() == max_steps) throw RunError("fall-backs form a cycle: {}", reason);
    if (refusal->fallback == "auto") {
      selection.steps.push_back(next_choice(shape, position));
      selection.steps.back().reason.insert(0, reason + ", and ");
    } else {
      const std::string fallback = with_inherited(refusal->fallback, tried.arguments);
      selection.steps.push_back({choice(shape.collective, fallback), std::move(reason)});
    }
  }

  const bool used_table = position.rule > 0;
  selection.extrapolated =
      used_table && std::ranges::any_of(extrapolated_, [&](const Condition& condition) {
        return condition.holds(shape);
      });
  if (!position.unfollowed.empty()) {
    selection.steps.front().reason.insert(0, position.unfollowed + ", and ");
    selection.extrapolated = true;
  }
  return selection;
}

void check_machine_rules(const Registry& registry,
                         const std::map<std::string, std::string>& rules) {
  Profile profile = built_in_profile(profile_names().front());
  profile.choose_by(rules);
  const Library library(registry, std::move(profile));
}

}  // namespace shmsim
