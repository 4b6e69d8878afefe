#include "shmsim/tools/tune/rule_format.hpp"

#include <algorithm>

#include "shmsim/algorithms/profiles/variables.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim {
namespace {

bool changes_only(const Choice& choice, std::initializer_list<std::string_view> settable) {
  const std::string text = choice.text();
  const std::vector<std::string_view> pieces = split(text, ':');
  return std::all_of(pieces.begin() + 1, pieces.end(), [&](std::string_view argument) {
    const std::string_view key = split(argument, '=').front();
    return key == "variant" || std::ranges::count(settable, key) > 0;
  });
}

}  // namespace

Assumptions RuleFormat::rule_needs(const Choice& choice) const {
  Assumptions needs = algorithm_needs(choice);
  needs.merge(lookup_needs(choice.algorithm->collective));
  return needs;
}

std::unique_ptr<RuleFormat> rule_format_of(Profile profile) {
  if (profile.name == "openmpi-xhc" || profile.name == "openmpi-acoll") {
    throw InputError(
        "{} takes calls before coll/tuned could read any rules; tune openmpi-5.0, or compare "
        "values of the component's variables with `simulate`",
        profile.name);
  }
  if (profile.name.starts_with("openmpi")) return open_mpi_rules(std::move(profile));
  if (profile.name.starts_with("mpich")) return mpich_selection(std::move(profile));
  if (profile.name.starts_with("mvapich")) return mvapich_variables(std::move(profile));
  if (profile.name.starts_with("cray")) {
    throw InputError(
        "tune cannot choose algorithms for {}, whose selection is not published; to compare "
        "values of its variables, give simulate a list of them under --set",
        profile.name);
  }
  return own_table(std::move(profile));
}

std::optional<ForeignName> foreign_name(const Profile& profile, const Choice& choice,
                                        std::initializer_list<std::string_view> settable) {
  if (!changes_only(choice, settable)) return std::nullopt;
  const std::string_view collective = name_of(choice.algorithm->collective, collective_names);
  for (const auto& [name, variable] : profile.variables) {
    if (std::ranges::count(variable.sets, collective, &Variable::Target::key) == 0) continue;
    const auto word =
        std::ranges::find(variable.words, choice.algorithm->name, &Variable::Word::meaning);
    if (word == variable.words.end()) continue;
    return ForeignName{static_cast<std::size_t>(word - variable.words.begin()), word->typed};
  }
  return std::nullopt;
}

Bands up_to_int_max(Bands bands, Collective collective, int ranks) {
  const std::size_t limit = 2 * gib / (has_block_for_each_rank(collective) ? ranks : 1);
  std::erase_if(bands, [&](const Band& band) { return band.from_bytes >= limit; });
  if (bands.back().choice) bands.push_back({limit});
  return bands;
}

std::vector<Setting> settings_beside(const TuningTable& table, std::string_view file_variable) {
  std::vector<Setting> settings;
  for (const Setting& setting : table.settings) {
    if (setting.key == file_variable) continue;
    settings.push_back({setting.key, with_paths_from(std::filesystem::current_path(), setting)});
  }
  return settings;
}

}  // namespace shmsim
