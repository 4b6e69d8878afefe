#include "shmsim/tools/tune/tune.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "shmsim/algorithms/profiles/profile.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/shell.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "shmsim/tools/plugins/cache.hpp"
#include "shmsim/tools/tune/confirmation.hpp"
#include "shmsim/tools/tune/recorded_job.hpp"
#include "shmsim/tools/tune/tuning_report.hpp"
#include "shmsim/tools/tune/variants.hpp"
#include "shmsim/tools/validate/on_host.hpp"

namespace shmsim {
namespace {

constexpr Type tuned_type = Type::float32;

/// Rounds down to whole elements, but to at least one. A rule starts at the size that was tuned, so
/// rounding up would leave the recorded size uncovered.
std::size_t tuned_size(std::size_t bytes) {
  return std::max<std::size_t>(bytes / size_of(tuned_type), 1) * size_of(tuned_type);
}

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
  if (scenario.given("ranks") || scenario.given("ppn")) return;
  std::size_t most = usual_most_ranks;
  for (const Case& asked : scenario.cases(registry)) {
    most = std::min(most, resolver.machine_of(asked)->topology().cores.size());
  }
  scenario.set_option("ranks", {fmt::format("2..{}", std::max<std::size_t>(most, 2))});
}

/// Real timings take too long for every rank count, so the default is the whole node.
void confine_to_host(Scenario& scenario, Resolver& resolver, const RealMpi& mpi) {
  const Machine host = load_machine("host");
  resolver.define(scenario.items("machine").front(),
                  mpi.configured(given_machine(scenario, host.topology()).value_or(host)));
  if (scenario.items("nodes") != std::vector<std::string>{"1"})
    throw InputError("--nodes: --mpi times one node");
  if (!scenario.given("ranks")) scenario.set_numbers("ranks", {host.topology().cores.size()});
}

/// The shell commands that make a job use the rules, which go into a file in the cache.
std::string deploy_for_trial(const TuningTable& table, const RuleFormat& rule_format,
                             const Profile& profile) {
  const std::string extension = std::filesystem::path(rule_format.usual_file_name()).extension();
  const std::string file = shell_word(cached_source(rule_format.write(table), extension).string());
  if (is_preloaded(profile)) return fmt::format("export SHMSIM_LIBRARY={};", file);
  return rule_format.usage(table, file).front().command + ';';
}

/// The choices to which `--algorithm` limits the search.
std::vector<Choice> named_choices(const std::vector<ResolvedCase>& cases,
                                  const RuleFormat& rule_format) {
  std::vector<Choice> named;
  for (const ResolvedCase& resolved : cases) {
    const Case& asked = resolved.asked;
    const std::optional<Choice>& choice = asked.benchmark.algorithm;
    if (const Op& op = *asked.benchmark.op; !op.collective() || op.has_varying_blocks()) {
      throw InputError(
          "--op: {} {}. Choices: {}", op.name(),
          op.any_collective()
              ? "follows no tuning file, but `simulate --algorithm all` compares its algorithms"
              : "has no algorithms to choose from",
          fmt::join(collective_names, ", "));
    }
    if (!choice || asked.one_of_all || std::ranges::count(named, *choice) > 0) continue;
    if (!rule_format.can_name(*choice, 2)) {
      throw InputError("{}: {} cannot be told to run {}; --library shmsim can",
                       asked.algorithm.source->origin, asked.library.text, choice->text());
    }
    named.push_back(*choice);
  }
  return named;
}

/// Throws if a setting that varies has no variable in the real library. It could win, and the user
/// could then not apply it.
void refuse_left_out_that_vary(const std::vector<SettingsVariant>& variants,
                               std::string_view library) {
  for (const SettingsVariant& variant : variants) {
    for (const Setting& setting : variant.left_out) {
      if (std::ranges::count(variants.front().left_out, setting) > 0) continue;
      throw InputError(
          "--set: {} has no variable for {}={}; without --output the values are compared", library,
          setting.key, setting.value);
    }
  }
}

std::size_t best_of(const std::vector<Speedups>& speedups) {
  std::size_t best = 0;
  for (std::size_t index = 1; index < speedups.size(); ++index) {
    const Speedups& own = speedups[index];
    if (own.beat(speedups.front()) && own.by_objective > speedups[best].by_objective) best = index;
  }
  return best;
}

std::string list_variants(const std::vector<SettingsVariant>& variants,
                          const std::vector<Speedups>& speedups, std::size_t best) {
  std::string text;
  for (std::size_t index = 0; index < variants.size(); ++index) {
    const auto [by_objective, on_slowest_rank, back_to_back] = speedups[index];
    const std::string settings = variants[index].cases.front().asked.settings_text();
    text += fmt::format(
        "{:.2f} times as fast when tuned with {} ({:.2f} on the slowest rank, {:.2f} back to "
        "back){}\n",
        by_objective, index == 0 ? "the library's own settings" : settings, on_slowest_rank,
        back_to_back, index == best ? ": chosen" : "");
  }
  return text;
}

Assumptions needs_of(const TuningTable& table, const RuleFormat& rule_format) {
  Assumptions needs;
  for (const auto& [collective, by_ranks] : table.bands) {
    for (const auto& [ranks, bands] : by_ranks) {
      for (const Band& band : bands) {
        if (band.choice) needs.merge(rule_format.rule_needs(*band.choice));
      }
    }
  }
  return needs;
}

/// Says which of the algorithms that the user named need an assumption that was not made.
void note_excluded(const SearchOptions& how, const RuleFormat& rule_format,
                   std::vector<std::string>& notes) {
  for (const Choice& named : how.named) {
    for (const Assumption needed : rule_format.rule_needs(named)) {
      if (how.assumed.contains(needed)) continue;
      notes.push_back(fmt::format("{} {} competes only with --assume {}",
                                  name_of(named.algorithm->collective, collective_names),
                                  named.text(), name_of(needed, assumption_names)));
    }
  }
}

bool needs_plugins(const std::string& profile) {
  try {
    const Registry registry = built_in_registry();
    const Library library(registry, parse_profile("the tuned profile", profile));
    return false;
  } catch (const InputError&) {
    return true;
  }
}

/// Without a `file`, the instructions assume that the user saves one in the current directory.
Deployment deployment_of(const TuningTable& table, const RuleFormat& rule_format,
                         const std::string& file) {
  if (const std::string_view reason = rule_format.why_no_file(); !reason.empty()) {
    return {.remarks = fmt::format("There is no file for this library: {}.", reason)};
  }
  Deployment deployment{
      .file_name = file.empty() ? std::string(rule_format.usual_file_name()) : file,
      .file_was_written = !file.empty()};
  deployment.instructions =
      rule_format.usage(table, file.empty() ? "\"$PWD\"/" + deployment.file_name
                                            : shell_word(std::filesystem::absolute(file).string()));
  for (const Assumption assumption : table.assumed) {
    deployment.remarks +=
        fmt::format("Right only if {}.\n", name_of(assumption, assumption_meanings));
  }
  if (table.baseline) {
    deployment.remarks += fmt::format(
        "It replaces {}, and keeps its rules for all other calls. Those were not checked for "
        "safety.\n",
        table.baseline->path());
  }
  return deployment;
}

std::string remark_if_empty(const TuningTable& table) {
  if (!table.bands.empty() || !table.settings.empty()) return {};
  return "The file has no new rules, so a job gains nothing from it.\n";
}

std::string how_to_use(const Deployment& deployment) {
  std::string text = "To use it:\n";
  for (const auto& [label, command] : deployment.instructions) {
    text += fmt::format("  {}{}{}\n", label, label.empty() || command.empty() ? "" : ": ", command);
  }
  return text + deployment.remarks;
}

std::string origin_of(const Scenario& scenario, const TuningFile* baseline) {
  std::string text =
      fmt::format("{}, tuned by shmsim for {} with placement {}", scenario.items("library").front(),
                  fmt::join(scenario.items("machine"), " and "),
                  fmt::join(scenario.items("placement"), " and "));
  if (baseline != nullptr) text += ", over the rules of " + baseline->path();
  // The text goes into a one-line comment, so it must have no control characters.
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' '; }, ' ');
  return text;
}

/// Adds to the rules all else that their file states.
TuningTable completed(TuningTable table, const SettingsVariant& variant, const Scenario& scenario,
                      const RuleFormat& rule_format, const TuneOptions& options) {
  table.baseline = variant.cases.front().library->tuning_file();
  table.origin = origin_of(scenario, table.baseline.get());
  table.between_nodes = scenario.items("nodes").front() != "1";
  table.plugins = options.plugins;
  for (const ResolvedCase& resolved : variant.cases) {
    table.max_bytes = std::max(table.max_bytes, resolved.asked.benchmark.bytes);
  }
  table.settings = variant.passed_on;
  table.assumed = variant.needs;
  table.assumed.merge(needs_of(table, rule_format));
  return table;
}

/// Rules that rest on such an assumption would give the recorded program wrong results.
void refuse_disproved(const Assumptions& assumed, const Recording& recorded) {
  const auto refuse = [&](Assumption assumption, Collective collective, std::string_view how) {
    if (!assumed.contains(assumption)) return;
    throw InputError("--assume {}: {} calls {} {}", name_of(assumption, assumption_names),
                     recorded.directory.string(), name_of(collective, collective_names), how);
  };
  for (const Collective collective : recorded.in_place) {
    if (scatters_result(collective) ||
        (has_block_for_each_rank(collective) && collective != Collective::scatter)) {
      refuse(Assumption::no_in_place, collective, "in place");
    }
  }
  for (const Collective collective : recorded.noncommutative) {
    refuse(Assumption::commutative, collective, "with an operation that does not commute");
  }
}

}  // namespace

Report tune_scenario(Scenario scenario, const Registry& registry, const TuneOptions& options,
                     const OnProgress& on_progress) {
  Resolver resolver(registry, Backend::simulated);
  if (options.mpi != nullptr) confine_to_host(scenario, resolver, *options.mpi);
  fill_in(scenario, resolver, registry);
  const std::vector<ResolvedCase> asked = resolver.resolve(scenario);
  const InputValue& library = asked.front().asked.library;
  const Profile profile = load_profile(library.text, library.source->directory);
  const auto rule_format = rule_format_of(profile);
  const bool needs_file = !options.file.empty() || options.mpi != nullptr;
  if (needs_file && !rule_format->why_no_file().empty()) {
    throw InputError("{}: {} has no file to write: {}", options.file.empty() ? "--mpi" : "--output",
                     library.text, rule_format->why_no_file());
  }
  SearchOptions how{options.objective, options.effort, named_choices(asked, *rule_format),
                    options.assumed};
  scenario.set_option("algorithm", {default_choice});
  std::vector<ResolvedCase> cases = resolver.resolve(scenario);
  std::erase_if(cases, [&](const ResolvedCase& one) { return !options.wanted(one.asked); });
  std::vector<SettingsVariant> variants =
      variants_of(cases, resolver, profile, *rule_format, options.assumed);
  if (!options.file.empty()) refuse_left_out_that_vary(variants, library.text);
  if (is_preloaded(profile) && options.mpi == nullptr) {
    add_queue_variants(variants, options.queues, resolver);
  }

  if (options.mpi != nullptr) {
    if (variants.size() > 1)
      throw InputError("--set: with --mpi, each key takes one value; `run --mpi` compares several");
    options.mpi->check(cases.front());
    how.confirm = [&](TuningResult& found) {
      const auto deploy = [&](TuningTable table) {
        return deploy_for_trial(
            completed(std::move(table), variants.front(), scenario, *rule_format, options),
            *rule_format, profile);
      };
      confirm_in(*options.mpi, found, *rule_format, deploy, on_progress);
    };
  }

  how.has_all_calls = options.job != nullptr;
  how.times_back_to_back = variants.size() > 1 && options.job == nullptr;
  const auto tune = [&](const SettingsVariant& variant) {
    how.forced = variant.forced;
    Tuning tuning{variant, search(variant.cases, *rule_format, how, scenario.controls().workers,
                                  on_progress)};
    tuning.table = completed(tuning.found.table(), variant, scenario, *rule_format, options);
    return tuning;
  };
  std::vector<Tuning> tunings;
  std::vector<Speedups> speedups;
  for (const SettingsVariant& variant : variants) {
    tunings.push_back(tune(variant));
    speedups.push_back(compare_with(tunings.front().found, tunings.back().found));
  }
  const std::size_t best = best_of(speedups);
  Tuning chosen =
      options.job != nullptr ? options.job->choose(tunings, *rule_format, tune) : tunings[best];
  compare_with(tunings.front().found, chosen.found);
  const TuningResult& found = chosen.found;

  Report report = found.tuned.empty() ? Report{} : report_of(found, scenario.controls().format);
  report.notes.insert(report.notes.begin(), resolver.notes().begin(), resolver.notes().end());
  for (const auto& [key, value] : chosen.variant.left_out) {
    report.notes.push_back(
        fmt::format("{}={} is simulated, but {} has no variable for it", key, value, library.text));
  }
  note_excluded(how, *rule_format, report.notes);
  for (const Tuning& one : tunings) {
    std::ranges::copy(one.found.failures, std::back_inserter(report.failures));
  }
  if (variants.size() > 1 && options.job == nullptr) {
    const std::string compared = list_variants(variants, speedups, best);
    report.summary += compared;
    amend_page(report, [compared](Page& page) { page.answer.details.insert(0, compared); });
  }

  if (options.job != nullptr) options.job->add_gain_to(report, scenario.controls().format);

  report.product = rule_format->write(chosen.table);
  if (rule_format->writes_profile() && !needs_plugins(*report.product))
    chosen.table.plugins.clear();
  report.deployment = deployment_of(chosen.table, *rule_format, options.file);
  if (!options.file.empty()) {
    report.summary += remark_if_empty(chosen.table) + how_to_use(report.deployment);
  }
  return report;
}

Report tune_recording(const Recording& recorded, Scenario scenario, const Registry& registry,
                      TuneOptions options, const OnProgress& on_progress) {
  adapt_to(scenario, recorded);
  if (recorded.collectives.empty()) {
    throw InputError("{} has no blocking collective to tune; gatherv and its like are not tuned",
                     recorded.directory.string());
  }
  refuse_disproved(options.assumed, recorded);
  RecordedJob job(recorded, scenario, registry);
  options.job = &job;
  // The scenario expands these lists to all combinations. `wanted` then drops the combinations that
  // the application does not use.
  std::set<std::string> ops;
  std::set<std::size_t> ranks;
  std::set<std::size_t> sizes;
  std::set<std::tuple<Collective, int, std::size_t>> used;
  for (const auto& [series, recorded_sizes] : recorded.collectives) {
    ops.emplace(name_of(series.first, collective_names));
    ranks.insert(series.second);
    for (const std::size_t bytes : recorded_sizes) {
      sizes.insert(tuned_size(bytes));
      used.emplace(series.first, series.second, tuned_size(bytes));
    }
  }
  scenario.set_option("op", {ops.begin(), ops.end()});
  scenario.set_option("type", {std::string(name_of(tuned_type, type_names))});
  scenario.set_numbers("ranks", ranks);
  scenario.set_numbers("bytes", sizes);
  options.wanted = [&](const Case& asked) {
    const Collective op = asked.benchmark.op->collective().value();
    return used.contains(
        {op, asked.ranks, op == Collective::barrier ? tuned_size(0) : asked.benchmark.bytes});
  };

  Report report = tune_scenario(std::move(scenario), registry, options, on_progress);
  if (recorded.in_place.contains(Collective::alltoall)) {
    report.notes.emplace_back(
        "the rows time an alltoall between two buffers; only the total shows what the calls in "
        "place gain");
  }
  std::ranges::copy(recorded.notes(), std::back_inserter(report.notes));
  return report;
}

}  // namespace shmsim
