#include "shmsim/scenarios/tune/tune.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "shmsim/algorithms/profiles/profile_file.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/shell.hpp"
#include "shmsim/scenarios/tune/digest.hpp"

namespace shmsim {
namespace {

constexpr std::size_t usual_most_ranks = 16;

void fill_in(Scenario& scenario, Resolver& resolver, const Registry& registry) {
  if (scenario.items("library").size() > 1) throw InputError("--library: tune takes one library");
  const std::vector<std::string> nodes = scenario.items("nodes");
  if (nodes.size() > 1 && std::ranges::count(nodes, "1") > 0) {
    throw InputError("--nodes: one node and several have different algorithms; tune each apart");
  }
  if (!scenario.given("op")) {
    scenario.set_option("op", {collective_names.begin(), collective_names.end()});
  }
  if (scenario.given("ranks")) return;
  std::size_t most = usual_most_ranks;
  for (const Case& asked : scenario.cases(registry)) {
    most = std::min(most, resolver.machine_of(asked)->topology().cores.size());
  }
  scenario.set_option("ranks", {fmt::format("2..{}", std::max<std::size_t>(most, 2))});
}

/// What `--algorithm` narrows the search to.
std::vector<Choice> named_choices(const std::vector<ResolvedCase>& cases, const Dialect& dialect) {
  std::vector<Choice> named;
  for (const ResolvedCase& resolved : cases) {
    const Case& asked = resolved.asked;
    const std::optional<Choice>& choice = asked.benchmark.algorithm;
    if (!collective_of(asked.benchmark.op)) {
      throw InputError("--op: {} has no algorithms to choose from. Choices: {}",
                       name_of(asked.benchmark.op, op_names), fmt::join(collective_names, ", "));
    }
    if (!choice || asked.one_of_all || std::ranges::count(named, *choice) > 0) continue;
    if (!dialect.can_name(*choice, 2)) {
      throw InputError("{}: {} cannot be told to run {}; --library shmsim can",
                       asked.algorithm.source->origin, asked.library.text, choice->text());
    }
    named.push_back(*choice);
  }
  return named;
}

/// The library with one value of each setting, and the cases that are to be tuned under it.
struct Variant {
  std::vector<Setting> settings;
  std::vector<ResolvedCase> cases;
};

std::vector<Setting> library_settings(const Case& asked) {
  std::vector<Setting> settings;
  for (const Typed& setting : asked.settings) {
    if (is_for_library(setting)) settings.push_back(setting_of(setting));
  }
  return settings;
}

/// The first variant has none of the settings for which several values were given.
std::vector<Variant> variants_of(const std::vector<ResolvedCase>& cases, Resolver& resolver) {
  std::vector<Variant> variants;
  for (const ResolvedCase& resolved : cases) {
    const std::vector<Setting> settings = library_settings(resolved.asked);
    auto variant = std::ranges::find(variants, settings, &Variant::settings);
    if (variant == variants.end()) variant = variants.insert(variant, {settings});
    variant->cases.push_back(resolved);
  }
  if (variants.size() == 1) return variants;

  const auto varies = [&](const Typed& setting) {
    return is_for_library(setting) && std::ranges::any_of(variants, [&](const Variant& other) {
             return std::ranges::count(other.settings, setting_of(setting)) == 0;
           });
  };
  Variant plain;
  for (const ResolvedCase& resolved : variants.front().cases) {
    Case asked = resolved.asked;
    std::erase_if(asked.settings, varies);
    plain.settings = library_settings(asked);
    plain.cases.push_back(resolver.resolve_one(std::move(asked)));
  }
  variants.insert(variants.begin(), std::move(plain));
  return variants;
}

/// Makes the default of `plain`, and its flags, what `found` is compared with. Returns the gain.
double gain_over(const Search& plain, Search& found) {
  if (!found.failures.empty() || !plain.failures.empty()) return 0;
  std::vector<double> speedups;
  for (std::size_t index = 0; index < found.tuned.size(); ++index) {
    std::vector<Verdict::Point>& points = found.tuned[index].verdict.points;
    for (std::size_t size = 0; size < points.size(); ++size) {
      for (std::size_t site = 0; site < points[size].sites.size(); ++site) {
        const Outcome& usual = plain.tuned[index].verdict.points[size].sites[site];
        Outcome& outcome = points[size].sites[site];
        outcome = {usual.usual, outcome.tuned, usual.flags};
        speedups.push_back(outcome.speedup(found.objective));
      }
    }
  }
  return geometric_mean(speedups);
}

std::string origin_of(const Scenario& scenario) {
  std::string text =
      fmt::format("{}, tuned by shmsim for {} with placement {}", scenario.items("library").front(),
                  fmt::join(scenario.items("machine"), " and "),
                  fmt::join(scenario.items("placement"), " and "));
  // It goes into a comment.
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' '; }, ' ');
  return text;
}

}  // namespace

Report tune_scenario(Scenario scenario, const Registry& registry, const TuneOptions& options,
                     const OnProgress& on_progress) {
  Resolver resolver(registry, Backend::simulated);
  fill_in(scenario, resolver, registry);
  const std::vector<ResolvedCase> asked = resolver.resolve(scenario);
  const Typed& library = asked.front().asked.library;
  const auto dialect = dialect_of(load_profile(library.text, library.source->directory));
  if (!options.file.empty() && !dialect->why_no_file().empty()) {
    throw InputError("--output: {} has no file to write: {}", library.text, dialect->why_no_file());
  }
  const SearchOptions how{options.objective, options.effort, named_choices(asked, *dialect)};
  scenario.set_option("algorithm", {usual_choice});
  std::vector<ResolvedCase> cases = resolver.resolve(scenario);
  std::erase_if(cases, [&](const ResolvedCase& one) { return !options.wanted(one.asked); });
  const std::vector<Variant> variants = variants_of(cases, resolver);

  std::vector<Search> searches;
  std::vector<double> gains;
  for (const Variant& variant : variants) {
    searches.push_back(search(variant.cases, *dialect, how, scenario.controls().jobs, on_progress));
    gains.push_back(gain_over(searches.front(), searches.back()));
  }
  const auto best = std::ranges::max_element(gains) - gains.begin();
  const Search& found = searches[best];

  Report report = found.tuned.empty() ? Report{} : report_of(found, scenario.controls().format);
  report.notes.insert(report.notes.begin(), resolver.notes().begin(), resolver.notes().end());
  for (std::size_t index = 0; index < variants.size(); ++index) {
    const std::vector<std::string>& failures = searches[index].failures;
    report.failures.insert(report.failures.end(), failures.begin(), failures.end());
    if (variants.size() == 1) continue;
    const std::string settings = variants[index].cases.front().asked.settings_text();
    report.summary += fmt::format("{:.2f} times as fast when tuned with {}\n", gains[index],
                                  index == 0 ? "the library's own settings" : settings);
  }

  TuningTable table = found.table();
  table.origin = origin_of(scenario);
  table.between_nodes = scenario.items("nodes").front() != "1";
  table.plugins = options.plugins;
  table.settings = variants[best].settings;
  report.product = dialect->write(table);
  if (!options.file.empty()) {
    report.summary += fmt::format(
        "To use it:\n{}",
        dialect->usage(table, shell_word(std::filesystem::absolute(options.file).string())));
  }
  return report;
}

}  // namespace shmsim
