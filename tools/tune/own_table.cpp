// Writes tuned rules in shmsim's own format: a profile that puts them before the rules of the
// profile that was tuned.
#include <algorithm>
#include <climits>
#include <functional>

#include <fmt/ranges.h>

#include "shmsim/base/files.hpp"
#include "shmsim/base/shell.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/toml_entries.hpp"
#include "shmsim/tools/deploy/deploy.hpp"
#include "shmsim/tools/tune/rule_format.hpp"

namespace shmsim {
namespace {

/// Returns a rule for each run of bands that name an algorithm, without the condition on ranks.
std::vector<std::string> rules_of(const Bands& bands) {
  const auto is_named = [](const Band& band) { return band.choice.has_value(); };
  std::vector<std::string> rules;
  for (auto first = bands.begin();
       (first = std::find_if(first, bands.end(), is_named)) != bands.end();) {
    const auto end = std::find_if_not(first, bands.end(), is_named);
    const std::string low = first->from_bytes > 0 ? format_size(first->from_bytes) : "";
    const std::string high = end != bands.end() ? std::to_string(end->from_bytes - 1) : "";
    std::string rule = low.empty() && high.empty() ? "" : fmt::format(" bytes={}..{}", low, high);
    rule += " -> " + first->choice->text();
    while (++first != end) {
      rule += fmt::format(", {} {}", format_size(first->from_bytes), first->choice->text());
    }
    rules.push_back(std::move(rule));
  }
  return rules;
}

/// Consecutive rank counts with the same rules are merged into one range.
std::string rules_of(Collective collective, const std::map<int, Bands>& tuned,
                     std::string_view nodes) {
  std::string text;
  for (auto next = tuned.begin(); next != tuned.end();) {
    const int first = next->first;
    const std::vector<std::string> rules = rules_of(next->second);
    int last = first;
    for (++next; next != tuned.end() && next->first == last + 1 && rules_of(next->second) == rules;
         ++next)
      ++last;
    for (const std::string& rule : rules) {
      text +=
          fmt::format("ranks={}{}{}{}{}\n", first, last > first ? fmt::format("..{}", last) : "",
                      nodes, tuned_form(collective), rule);
    }
  }
  return text;
}

/// Formats a TOML section in which the tuned rules precede the existing ones. It omits each
/// collective whose rules equal those of `base`. `nodes` is a further condition for tuned rules.
std::string section(std::string_view name, const TuningTable& table, const Profile::Tables& before,
                    const Profile::Tables& base, std::string_view nodes = "") {
  std::string text;
  for (std::size_t index = 0; index < collective_names.size(); ++index) {
    const auto tuned = table.bands.find(static_cast<Collective>(index));
    std::string rules = before[index].text;
    if (tuned != table.bands.end()) rules.insert(0, rules_of(tuned->first, tuned->second, nodes));
    if (rules != base[index].text)
      text += fmt::format("\n{} = {}\n", collective_names[index], toml_string(rules));
  }
  return text.empty() ? text : fmt::format("\n[{}]{}", name, text);
}

/// The entries of a user's profile that tuning does not change, as dotted keys.
std::string untouched_entries(const Profile& profile) {
  if (profile.file.empty()) return fmt::format("include = {}\n", toml_string(profile.name));
  constexpr std::array rewritten{"summary", "settings", "tables", "between_nodes", "component"};
  std::string text;
  for (TomlEntry& entry :
       parse_toml(read_text_file(profile.file, SIZE_MAX), profile.file, INT_MAX)) {
    std::vector<std::string> path;
    if (!entry.table.empty()) {
      for (const std::string_view part : split(entry.table, '.')) path.emplace_back(part);
    }
    path.push_back(entry.key);
    if (std::ranges::count(rewritten, lower_case(path.front())) > 0) continue;
    for (std::string& part : path) part = toml_string(part);
    for (std::string& value : entry.values) value = toml_string(value);
    const std::string values = fmt::to_string(fmt::join(entry.values, ", "));
    text += fmt::format("{} = {}\n", fmt::join(path, "."),
                        entry.is_array ? '[' + values + ']' : values);
  }
  return text;
}

class OwnTable final : public RuleFormat {
 public:
  explicit OwnTable(Profile profile) : profile_(std::move(profile)) {}

  bool can_name(const Choice& /*choice*/, int /*ranks*/) const override { return true; }

  std::vector<Setting> settings_for(const Setting& setting) const override { return {setting}; }

  // The tuned profile may itself be a file. Its changes to the built-in profile are carried over.
  std::string write(const TuningTable& table) const override {
    const Profile base = built_in_profile(profile_.name);
    std::string text = fmt::format("version = 1\nsummary = {}\n{}\n[settings]\n",
                                   toml_string(table.origin), untouched_entries(profile_));
    Profile::Dictionary settings;
    for (const auto& [setting, origin, by_variable] : profile_.own_settings)
      settings[setting.key] = setting.value;
    for (const auto& [key, value] : table.settings) settings[key] = value;
    for (const auto& [key, value] : settings) {
      text += fmt::format("{} = {}\n", toml_string(key), toml_string(value));
    }

    // A component's rules come before the other tables, so tuned rules must come before those.
    const auto has_component = [&](const auto& tuned) {
      return !profile_.component[static_cast<std::size_t>(tuned.first)].text.empty();
    };
    TuningTable plain = table;
    TuningTable outranking = table;
    std::erase_if(plain.bands, has_component);
    std::erase_if(outranking.bands, std::not_fn(has_component));
    const TuningTable none;
    return text +
           section("tables", table.between_nodes ? none : plain, profile_.own_tables,
                   base.own_tables) +
           section("between_nodes", table.between_nodes ? plain : none, profile_.between_nodes,
                   base.between_nodes) +
           section("component", outranking, profile_.component, base.component,
                   table.between_nodes ? " nodes=2.." : " nodes=1");
  }

  bool writes_profile() const override { return true; }

  std::string_view usual_file_name() const override { return "tuned.toml"; }

  std::vector<Instruction> usage(const TuningTable& table, std::string_view path) const override {
    std::string run = fmt::format("shmsim run --library {}", path);
    for (const std::string& plugin : table.plugins) run += " --plugin " + shell_word(plugin);
    std::set<int> ranks;
    for (const auto& [collective, by_ranks] : table.bands) {
      for (const auto& [count, bands] : by_ranks) ranks.insert(count);
    }
    std::vector<Instruction> instructions =
        deployment_commands(path, table.plugins, ranks, table.max_bytes);
    instructions.insert(instructions.begin(), {.command = run});
    return instructions;
  }

 private:
  Profile profile_;
};

}  // namespace

std::string_view tuned_form(Collective collective) {
  switch (collective) {
    case Collective::reduce:
    case Collective::allreduce:
    case Collective::reduce_scatter:
    case Collective::reduce_scatter_block: return " commutative";
    case Collective::gather:
    case Collective::scatter:
    case Collective::allgather: return " !blocks_vary";
    case Collective::alltoall: return " !blocks_vary !in_place";
    default: return "";
  }
}

std::unique_ptr<RuleFormat> own_table(Profile profile) {
  return std::make_unique<OwnTable>(std::move(profile));
}

}  // namespace shmsim
