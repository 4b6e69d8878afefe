#include "shmsim/tools/replay/replay.hpp"

#include <fmt/ranges.h>

#include "shmsim/tools/replay/tables.hpp"

namespace shmsim {
namespace {

constexpr std::size_t calls_listed = 12;
constexpr std::size_t most_described = 4;
/// A wider matrix does not fit a terminal.
constexpr int most_ranks_in_a_matrix = 16;

struct ReplayResults {
  std::string label(std::size_t index) const {
    const Grid varying = identities_of(cases, /*all=*/false);
    std::vector<std::string> words;
    words.reserve(varying.header.size());
    for (std::size_t column = 0; column < varying.header.size(); ++column) {
      words.push_back(
          fmt::format("{} {}", varying.header[column], text_of(varying.rows[index][column])));
    }
    return fmt::to_string(fmt::join(words, ", "));
  }

  std::vector<RangedTime> ranged_totals() const {
    std::vector<RangedTime> times;
    times.reserve(cases.size());
    for (std::size_t index = 0; index < cases.size(); ++index) {
      const Prediction& one = predictions[index];
      times.push_back(
          {&cases[index], one.total_s, range_of(cases[index], one.total_s, one.given_s())});
    }
    return times;
  }

  Grid totals(Format format) const {
    Grid grid =
        side_by_side(identities_of(cases, format != Format::table), totals_of(predictions, format));
    const Grid ranges = ranges_of(ranged_totals(), format);
    const Grid memory = memory_traffic_of(recorded, predictions, format);
    if (format == Format::table) return side_by_side(side_by_side(std::move(grid), ranges), memory);
    Grid more{{"speed", "recorded_total_s", "recorded_mpi_s", "messages"}};
    more.rows.assign(cases.size(),
                     {options.speed, seconds_cell(in_seconds(recorded.elapsed), format),
                      seconds_cell(in_seconds(recorded.in_mpi), format),
                      static_cast<std::int64_t>(recorded.messages)});
    Grid simulated{{"simulated_messages"}};
    for (const Prediction& one : predictions) {
      simulated.rows.push_back({static_cast<std::int64_t>(one.messages)});
    }
    for (const Grid& next : {more, ranges, memory, simulated}) {
      grid = side_by_side(std::move(grid), next);
    }
    return grid;
  }

  Grid calls(Format format) const {
    const Grid names = identities_of(cases, format != Format::table);
    Grid all;
    for (std::size_t index = 0; index < cases.size(); ++index) {
      const Grid own = calls_of(predictions[index], format);
      const Grid named = side_by_side({names.header, {own.rows.size(), names.rows[index]}}, own);
      all.header = named.header;
      all.rows.insert(all.rows.end(), named.rows.begin(), named.rows.end());
    }
    return all;
  }

  Grid table(ReplayTable which, Format format) const {
    if (which == ReplayTable::matrix) return matrix_of(recorded.traffic, format);
    return which == ReplayTable::calls ? calls(format) : totals(format);
  }

  std::string description(std::size_t index) const {
    const Prediction& prediction = predictions[index];
    Grid longest = calls_of(prediction, Format::table);
    longest.rows.resize(std::min(longest.rows.size(), calls_listed));
    std::string text = fmt::format("\nThe longest calls{}{}\n{}", cases.size() > 1 ? " with " : "",
                                   label(index), format_grid(longest, Format::table));
    if (!options.explained) return text;
    return text + '\n' + format_grid(activities_of(prediction, Format::table), Format::table) +
           '\n' + format_grid(busiest_links_of(prediction), Format::table) +
           bandwidth_verdict(prediction);
  }

  std::string text() const {
    std::string text = heading_of(recorded, cases, options) + '\n' +
                       format_grid(totals(Format::table), Format::table) + '\n' +
                       range_lines(ranged_totals(), replay_range);
    for (std::size_t index = 0; index < std::min(cases.size(), most_described); ++index) {
      text += description(index);
    }
    if (options.explained || recorded.ranks() > most_ranks_in_a_matrix) return text;
    return text + "\nBytes from each rank to each\n" +
           format_grid(table(ReplayTable::matrix, Format::table), Format::table);
  }

  Page page() const {
    Page page = replay_page(recorded, heading_of(recorded, cases, options), totals(Format::json),
                            ranged_totals());
    for (std::size_t index = 0; index < cases.size(); ++index) {
      // Loads and activities take another replay, unless the command has collected them.
      const bool again = !options.explained && index < most_described;
      page.views.push_back(job_view_of(
          cases[index],
          again ? predict(recorded, cases[index], with_explanation(options)) : predictions[index]));
    }
    return page;
  }

  Recording recorded;
  ReplayOptions options;
  std::vector<ResolvedCase> cases;
  std::vector<Prediction> predictions;
};

}  // namespace

Report replay_recording(Recording recorded, Scenario scenario, const Registry& registry,
                        const ReplayOptions& options, std::optional<ReplayTable> table) {
  Report report{.notes = recorded.notes()};
  adapt_to(scenario, recorded);
  const auto results = std::make_shared<ReplayResults>(
      ReplayResults{std::move(recorded), options, replay_cases(scenario, registry, report.notes)});
  results->predictions =
      predict_all(results->recorded, results->cases, options, scenario.controls().workers);

  const Format format = scenario.controls().format;
  const ReplayTable usual = options.explained ? ReplayTable::calls : ReplayTable::totals;
  report.output = format == Format::table && !table
                      ? results->text()
                      : format_grid(results->table(table.value_or(usual), format), format);
  if ((format != Format::table || table) && table.value_or(usual) == ReplayTable::totals) {
    std::ranges::move(range_notes(results->ranged_totals(), replay_range),
                      std::back_inserter(report.notes));
  }
  report.page = [results] { return results->page(); };
  return report;
}

}  // namespace shmsim
