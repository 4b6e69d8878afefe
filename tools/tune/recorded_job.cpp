#include "shmsim/tools/tune/recorded_job.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <sys/mman.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/posix.hpp"
#include "shmsim/base/statistics.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/tools/replay/cases.hpp"
#include "shmsim/tools/replay/tables.hpp"

namespace shmsim {
namespace {

/// A setting is worth changing only if it saves this share of the time in MPI.
constexpr double least_saving = 0.02;
constexpr std::size_t most_functions_listed = 3;

using Predictions = std::vector<Prediction>;

bool is_slower_anywhere(const Predictions& after, const Predictions& before) {
  return !std::ranges::equal(after, before, std::less_equal(), &Prediction::total_s,
                             &Prediction::total_s);
}

/// The share of the time in MPI by which the total falls, as a mean over the configurations.
double saving_of(const Predictions& after, const Predictions& before) {
  double sum = 0;
  for (std::size_t config = 0; config < before.size(); ++config) {
    sum += (before[config].total_s - after[config].total_s) / before[config].mpi_s;
  }
  return sum / static_cast<double>(before.size());
}

double application_speedup(const Predictions& after, const Predictions& before) {
  std::vector<double> speedups(before.size());
  std::ranges::transform(before, after, speedups.begin(), std::divides(), &Prediction::total_s,
                         &Prediction::total_s);
  return geometric_mean(speedups);
}

/// The functions whose time changes most, with their times before and after.
Grid changed_functions(const Prediction& before, const Prediction& after) {
  std::map<std::string, std::pair<double, double>> seconds;
  for (const CallTimes& times : before.calls) seconds[times.function].first += times.seconds;
  for (const CallTimes& times : after.calls) seconds[times.function].second += times.seconds;
  std::multimap<double, std::string, std::greater<>> by_change;
  for (const auto& [function, times] : seconds) {
    if (times.first != times.second)
      by_change.emplace(std::abs(times.first - times.second), function);
  }
  Grid grid{{"function", "default_s", "tuned_s"}};
  for (const auto& [change, function] : by_change) {
    if (grid.rows.size() == most_functions_listed) break;
    grid.rows.push_back({function, seconds_cell(seconds[function].first, Format::table),
                         seconds_cell(seconds[function].second, Format::table)});
  }
  return grid;
}

RangedTime ranged_total(const ResolvedCase& resolved, const Prediction& prediction) {
  return {&resolved, prediction.total_s,
          range_of(resolved, prediction.total_s, prediction.compute_s)};
}

}  // namespace

RecordedJob::RecordedJob(const Recording& recorded, const Scenario& scenario,
                         const Registry& registry)
    : recorded_(recorded), registry_(registry), workers_(scenario.controls().workers) {
  std::vector<std::string> notes;  // The search gives the same ones.
  const std::vector<ResolvedCase> cases = replay_cases(scenario, registry, notes);
  const std::vector<Setting> first = library_settings(cases.front().asked);
  for (const ResolvedCase& resolved : cases) {
    if (library_settings(resolved.asked) != first) continue;
    std::erase_if(configs_.emplace_back(resolved.asked).settings, is_for_library);
  }
}

RecordedJob::Replays RecordedJob::replay(const std::vector<Setting>& settings,
                                         const std::string& profile) const {
  Resolver resolver(registry_, Backend::simulated);
  Replays replays;
  for (Case asked : configs_) {
    if (!profile.empty()) asked.library.text = profile;
    replays.cases.push_back(resolver.resolve_one(with_settings(std::move(asked), settings)));
  }
  replays.predictions = predict_all(recorded_, replays.cases, {}, workers_);
  return replays;
}

// The library loads the very text that the user will get.
RecordedJob::Replays RecordedJob::replay(const Tuning& tuning,
                                         const RuleFormat& rule_format) const {
  const Descriptor file(memfd_create("rules", MFD_CLOEXEC));
  if (!file || !write_all(file.number(), rule_format.write(tuning.table))) fail("keep the rules");
  const std::string path = fmt::format("/proc/self/fd/{}", file.number());
  std::vector<Setting> settings = rule_format.settings_to_load(tuning.table, path);
  settings.insert(settings.end(), tuning.variant.left_out.begin(), tuning.variant.left_out.end());
  return replay(settings, rule_format.writes_profile() ? path : "");
}

Tuning RecordedJob::choose(const std::vector<Tuning>& tunings, const RuleFormat& rule_format,
                           const Tuner& tune) {
  Tuning best = tunings.front();
  try {
    improve(best, std::span(tunings).subspan(1), rule_format, tune);
  } catch (const RunError& error) {
    failure_ = error.what();
  }
  return best;
}

void RecordedJob::improve(Tuning& best, std::span<const Tuning> others,
                          const RuleFormat& rule_format, const Tuner& tune) {
  std::vector<Setting> given = best.variant.passed_on;
  given.insert(given.end(), best.variant.left_out.begin(), best.variant.left_out.end());
  usual_ = replay(given);
  tuned_ = replay(best, rule_format);
  if (!rule_format.why_no_file().empty()) {
    trials_ += "This library takes no rules, so only its settings can change the total.\n";
  }

  const auto weigh = [&](const Tuning& tuning, std::string_view change, double least) {
    Replays replays = replay(tuning, rule_format);
    const bool is_better = !is_slower_anywhere(replays.predictions, tuned_.predictions) &&
                           saving_of(replays.predictions, tuned_.predictions) > least;
    trials_ += fmt::format("{:.3f} times as fast when tuned {}: {}\n",
                           application_speedup(replays.predictions, usual_.predictions), change,
                           is_better ? "the best so far" : "not taken");
    if (!is_better) return;
    best = tuning;
    tuned_ = std::move(replays);
  };

  for (const Tuning& tuning : others) {
    weigh(tuning, "with " + tuning.variant.cases.front().asked.settings_text(), least_saving);
  }
  // A default that wins at some sizes and loses at others can be turned off only for all.
  Resolver resolver(registry_, Backend::simulated);
  for (const Collective collective : std::set(best.found.contested)) {
    const Setting off = rule_format.displacing_setting(collective);
    weigh(tune(with_variable(best.variant, off, resolver)),
          fmt::format("with {}={}", off.key, off.value), least_saving);
  }
  // A rule that wins in a benchmark can lose among the application's other calls.
  for (const auto& [collective, bands] : std::map(best.table.bands)) {
    if (!is_slower_anywhere(tuned_.predictions, usual_.predictions)) break;
    SettingsVariant variant = best.variant;
    variant.forced.insert(collective);
    weigh(tune(variant), fmt::format("without rules for {}", name_of(collective, collective_names)),
          0);
  }
}

Grid RecordedJob::totals() const {
  const Grid names = identities_of(usual_.cases, /*all=*/false);
  Grid named{names.header};
  Grid labels{{"rules"}};
  Predictions predictions;
  std::vector<RangedTime> times;
  for (std::size_t config = 0; config < configs_.size(); ++config) {
    for (const Replays* replays : {&usual_, &tuned_}) {
      named.rows.push_back(names.rows[config]);
      labels.rows.push_back({std::string(replays == &usual_ ? "default" : "tuned")});
      predictions.push_back(replays->predictions[config]);
      times.push_back(ranged_total(replays->cases[config], predictions.back()));
    }
  }
  return side_by_side(
      side_by_side(std::move(named), labels),
      side_by_side(totals_of(predictions, Format::table), ranges_of(times, Format::table)));
}

std::string RecordedJob::verdict() const {
  const double speedup = application_speedup(tuned_.predictions, usual_.predictions);
  if (configs_.size() > 1) {
    return fmt::format(
        "The application is predicted to be {:.3f} times as fast, in the geometric mean", speedup);
  }
  const auto total_of = [](const Replays& replays) {
    const RangedTime total = ranged_total(replays.cases.front(), replays.predictions.front());
    return fmt::format("{:.4g} s ({:.3g} to {:.3g})", total.time, total.range.low,
                       total.range.high);
  };
  return fmt::format("The application is predicted to take {} in place of {}: {:.3f} times as fast",
                     total_of(tuned_), total_of(usual_), speedup);
}

void RecordedJob::add_gain_to(Report& report, Format format) const {
  if (!failure_.empty()) {
    report.notes.push_back("the application's gain is not known, since " + failure_);
    return;
  }
  std::string text = fmt::format("\nThe whole of {}, replayed:\n{}", recorded_.directory.string(),
                                 format_grid(totals(), Format::table));
  const Grid changed = changed_functions(usual_.predictions.front(), tuned_.predictions.front());
  if (configs_.size() == 1 && !changed.rows.empty()) {
    text += '\n' + format_grid(changed, Format::table);
  }
  std::vector<RangedTime> times(configs_.size());
  std::ranges::transform(usual_.cases, usual_.predictions, times.begin(), ranged_total);
  text += '\n' + range_lines(times, replay_range) + trials_ + verdict() + '\n';
  (format == Format::table ? report.output : report.summary) += text;
  if (is_slower_anywhere(tuned_.predictions, usual_.predictions)) {
    report.notes.emplace_back("the application is predicted to be slower with these rules");
  }
  amend_page(report, [headline = verdict(), grid = totals(), trials = trials_](Page& page) {
    page.answer.details.insert(0, trials + std::exchange(page.answer.headline, headline) + '\n');
    page.answer.tables.push_back({"The whole application", grid});
  });
}

}  // namespace shmsim
