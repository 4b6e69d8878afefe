// Tuning tables, to be tried on a real MPI library.
#pragma once

#include <iostream>

#include <fmt/format.h>

#include "shmsim/base/shell.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/tools/tune/search.hpp"
#include "shmsim/tools/tune/tune.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/registry.hpp"

namespace shmsim::test {

inline const Assumptions all_assumptions{Assumption::commutative, Assumption::same_datatypes,
                                         Assumption::no_in_place, Assumption::scatter_sendcount};

inline Scenario all_collectives(const std::string& library, const std::string& ranks) {
  Scenario scenario;
  scenario.set_option("machine", {"xeon-6126"});
  scenario.set_option("library", {library});
  scenario.set_option("op", {collective_names.begin(), collective_names.end()});
  scenario.set_option("ranks", {ranks});
  scenario.set_option("bytes", {"8..128K"});
  return scenario;
}

/// What `tune` finds for all collectives on that many ranks.
inline TuningTable tuned_table(const std::string& library, int ranks) {
  return search(Resolver(registry(), Backend::simulated)
                    .resolve(all_collectives(library, std::to_string(ranks))),
                *rule_format_of(built_in_profile(library)), {.assumed = all_assumptions}, 0)
      .table();
}

/// Gives each doubling of the size the next algorithm that the library's file can name under the
/// assumptions. If the library's rules ignore the size, the last algorithm takes all sizes.
inline Bands bands_of_everything(const RuleFormat& rule_format, Collective collective, int ranks,
                                 const Assumptions& assumed) {
  const bool by_size =
      collective != Collective::barrier && rule_format.tells_sizes_apart(collective);
  Bands bands(1);
  for (const Algorithm* algorithm : registry().algorithms(collective)) {
    std::string text(algorithm->name);
    if (text == "chain" || text == "segmented_ring") text += ":segsize=64";
    if (text.starts_with("chain")) text += ":fanout=2";
    const Choice choice = registry().parse(collective, text);
    if (text == "two_proc" || !rule_format.can_name(choice, ranks)) continue;
    if (!std::ranges::includes(assumed, rule_format.rule_needs(choice))) continue;
    if (by_size) bands.push_back({std::size_t{32} << bands.size()});
    bands.back().choice = choice;
  }
  return bands;
}

inline TuningTable table_of_everything(const std::string& library, int ranks,
                                       const Assumptions& assumed = all_assumptions) {
  const auto rule_format = rule_format_of(built_in_profile(library));
  const Library usual(registry(), library);
  TuningTable table;
  for (std::size_t index = 0; index < collective_names.size(); ++index) {
    const auto collective = static_cast<Collective>(index);
    const Bands bands = bands_of_everything(*rule_format, collective, ranks, assumed);
    if (!bands.back().choice) continue;
    table.bands[collective][ranks] = bands;
    if (!rule_format->can_keep(usual.select({.collective = collective, .ranks = ranks}).ran())) {
      table.displacing.insert(collective);
    }
  }
  return table;
}

/// The library's profile, with the table's rules applied.
inline Library library_under(const TuningTable& table, const std::string& library,
                             const std::vector<Setting>& settings = {}) {
  return {registry(), parse_profile(library, own_table(built_in_profile(library))->write(table)),
          settings};
}

/// Writes the table's file, and returns the line that a user is told to type.
inline std::string export_line(const TuningTable& table, const std::string& library,
                               const TemporaryDirectory& directory) {
  const auto rule_format = rule_format_of(built_in_profile(library));
  const std::string path = shell_word(directory.write("my file", rule_format->write(table)));
  return rule_format->usage(table, path).front().command + '\n';
}

/// The same for the command `tune` without assumptions, on 2 to 5 ranks.
inline std::string export_line_by_default(const std::string& library,
                                          const TemporaryDirectory& directory) {
  const Report report = tune_scenario(all_collectives(library, "2..5"), registry(),
                                      {.file = directory.path() / "my file"});
  directory.write("my file", report.product.value());
  return report.summary.substr(report.summary.find("  export "));
}

/// Matches the output of `random_calls` if all its results were right.
inline auto all_right() {
  return Catch::Contains("calls are right on");
}

}  // namespace shmsim::test
