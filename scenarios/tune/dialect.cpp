#include "shmsim/scenarios/tune/dialect.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/shell.hpp"

namespace shmsim {
namespace {

/// A library whose tables are compiled in.
class VariablesOnly final : public Dialect {
 public:
  explicit VariablesOnly(Profile profile) : profile_(std::move(profile)) {}

  bool can_name(const Choice& choice, int /*ranks*/) const override {
    return foreign_name(profile_, choice).has_value();
  }

  std::string_view why_no_file() const override {
    return "its tables are compiled in, and it reads no tuning file; `list settings` has the "
           "variables that force one algorithm for all sizes";
  }

 private:
  Profile profile_;
};

bool changes_only(const Choice& choice, std::initializer_list<std::string_view> settable) {
  const std::string text = choice.text();
  const std::vector<std::string_view> pieces = split(text, ':');
  return std::all_of(pieces.begin() + 1, pieces.end(), [&](std::string_view argument) {
    const std::string_view key = split(argument, '=').front();
    return key == "variant" || std::ranges::count(settable, key) > 0;
  });
}

}  // namespace

std::unique_ptr<Dialect> dialect_of(Profile profile) {
  if (profile.name.starts_with("openmpi")) return open_mpi_rules(std::move(profile));
  if (profile.name.starts_with("mpich")) return mpich_selection(std::move(profile));
  if (profile.name.starts_with("mvapich")) {
    return std::make_unique<VariablesOnly>(std::move(profile));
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

std::string environment_of(const TuningTable& table, std::string_view prefix) {
  std::string text;
  for (const auto& [key, value] : table.settings) {
    if (std::ranges::count(tuning_keys(), key) > 0 || key == "barrier") continue;
    // UCX reads its own variables, whichever library runs on it.
    const bool complete = key.starts_with(prefix) || key.starts_with("UCX_");
    text += fmt::format(" {}{}={}", complete ? "" : prefix, key, shell_word(value));
  }
  return text;
}

}  // namespace shmsim
