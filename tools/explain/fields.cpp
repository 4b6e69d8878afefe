#include "shmsim/tools/explain/fields.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

#include "shmsim/base/text.hpp"
#include "shmsim/tools/explain/comparison.hpp"
#include "shmsim/tools/report/columns.hpp"

namespace shmsim {
namespace {

using Json = nlohmann::ordered_json;
using sim::Activity;

constexpr int format_version = 1;
constexpr std::size_t most_legs = 1000;

/// Rounds microseconds to whole picoseconds, the resolution of `latency_us`.
double to_picoseconds(double us) {
  return std::round(us * 1e6) / 1e6 + 0.0;
}

template <class Items, class Convert>
Json array_of(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json step_record(const Step& step) {
  const auto choice = [](const Selection::Step& tried) {
    return Json{{"algorithm", tried.choice.text()}, {"reason", tried.reason}};
  };
  return {{"depth", step.depth},
          {"op", name_of(step.shape.collective, collective_names)},
          {"ranks", step.shape.ranks},
          {"bytes", step.shape.bytes},
          {"selection", array_of(step.selection.steps, choice)},
          {"extrapolated", step.selection.extrapolated},
          {"time_us", in_microseconds(step.until - step.from)}};
}

Json parts_record(const sim::Breakdown& breakdown) {
  Json record;
  for (std::size_t part = 0; part < activity_terms; ++part) {
    record[blank_terms[part].key] = in_microseconds(breakdown.parts[part]);
  }
  return record;
}

Json path_record(const Explanation& explanation) {
  const auto leg_record = [&](const sim::Leg& leg) {
    return Json{{"rank", leg.rank},
                {"from_us", in_microseconds(leg.from - explanation.first_entry)},
                {"until_us", in_microseconds(leg.until - explanation.first_entry)}};
  };
  Json hand_overs;
  const auto counts = explanation.hand_overs();
  for (std::size_t level = 0; level < level_names.size(); ++level) {
    hand_overs[level_names[level]] = counts[level];
  }
  hand_overs["network"] = counts.back();
  const std::span legs(explanation.path.legs);
  return {{"parts", parts_record(explanation.path.parts)},
          {"early_entry_us", to_picoseconds(explanation.early_entry_us)},
          {"early_exit_us", to_picoseconds(explanation.early_exit_us)},
          {"hand_overs", hand_overs},
          {"leg_count", legs.size()},
          {"legs", array_of(legs.first(std::min(legs.size(), most_legs)), leg_record)}};
}

Json rank_records(const Explanation& explanation) {
  int rank = 0;
  return array_of(explanation.ranks, [&](const RankTimes& times) {
    const Location& at = (*explanation.result.resolved.placement)[rank];
    Json record{{"rank", rank++},
                {"thread", at.thread},
                {"core", at.core},
                {"l3", at.l3},
                {"numa", at.numa},
                {"socket", at.socket},
                {"entry_us", in_microseconds(times.entry)},
                {"exit_us", in_microseconds(times.entry + times.inside.total())},
                {"on_path_us", in_microseconds(times.on_path)}};
    record.update(parts_record(times.inside));
    record["idle_us"] = in_microseconds(times.inside[Activity::idle]);
    return record;
  });
}

Json lines_record(const sim::LineRanking& ranking) {
  const auto user_record = [](const sim::LineUser& user) {
    return Json{{"rank", user.rank},
                {"misses", user.misses},
                {"wrote", user.wrote},
                {"bytes", sim::positions_in(user.bytes)}};
  };
  const auto line_record = [&](const sim::LineReport& line) {
    return Json{{"region", line.region},
                {"offset", line.offset},
                {"misses", line.misses},
                {"queued_us", in_microseconds(line.queued)},
                {"users", array_of(line.users, user_record)}};
  };
  return {{"count", ranking.count}, {"worst", array_of(ranking.worst, line_record)}};
}

Json remote_record(const sim::RemoteUse& use) {
  return {{"bytes", std::llround(use.bytes)}, {"from_memory_bytes", std::llround(use.from_memory)}};
}

Json details(const Explanation& explanation) {
  const auto resource_record = [&](const Resource& resource) {
    return Json{{"name", resource.name},
                {"busy_us", in_microseconds(resource.busy)},
                {"utilisation", explanation.utilisation(resource)}};
  };
  Json remote = remote_record(explanation.all_remote);
  remote["regions"] = array_of(explanation.remote, [](const RemotePages& pages) {
    Json record{{"region", pages.name}};
    record.update(remote_record(pages.use));
    return record;
  });
  return {{"version", format_version},
          {"call", explanation.call + 1},
          {"operations_per_call", explanation.operations},
          {"extrapolated", explanation.extrapolated()},
          {"reasons", explanation.result.measurement->reasons},
          {"steps_of_rank", explanation.steps_rank},
          {"steps", array_of(explanation.steps, step_record)},
          {"messages", explanation.traffic.messages},
          {"largest_message_bytes", explanation.traffic.largest_bytes},
          {"copied_bytes", explanation.moved(Activity::copy)},
          {"kernel_copied_bytes", explanation.moved(Activity::kernel_copy)},
          {"reduced_bytes", explanation.moved(Activity::reduction)},
          {"critical_path", path_record(explanation)},
          {"per_rank", rank_records(explanation)},
          {"busiest", array_of(explanation.busiest, resource_record)},
          {"contended_lines", lines_record(explanation.contended)},
          {"falsely_shared_lines", lines_record(explanation.falsely_shared)},
          {"remote_pages", remote}};
}

Json difference_record(const Explanation& first, const Explanation& other) {
  const double gap = other.result.measurement->latency_us - first.result.measurement->latency_us;
  Json record{{"verdict", describe_difference(first, other)}, {"latency_us", to_picoseconds(gap)}};
  for (const Term& term : difference(first, other)) record[term.key] = to_picoseconds(term.us);
  return record;
}

}  // namespace

Grid grid_of(std::span<const Explanation> explanations) {
  std::vector<Result> results;
  for (const Explanation& explanation : explanations) results.push_back(explanation.result);
  Grid grid{{"copies", "completion_us"}};
  for (const Term& term : blank_terms) grid.header.emplace_back(term.key);
  // This term is younger than the ranges, so its column follows theirs.
  Grid computation{{std::string(blank_terms[compute_term].key)}};
  const std::ptrdiff_t its_place = 2 + compute_term;

  for (const Explanation& explanation : explanations) {
    std::vector<GridValue>& cells = grid.rows.emplace_back();
    if (explanation.result.measurement) {
      const std::optional<int> copies = copies_of(explanation.traffic.largest_protocol);
      cells.push_back(copies ? GridValue(std::int64_t{*copies}) : GridValue{});
      cells.emplace_back(in_microseconds(explanation.path.length()));
      for (const Term& term : explanation.terms()) cells.emplace_back(to_picoseconds(term.us));
    }
    cells.resize(grid.header.size());
    computation.rows.push_back({cells[its_place]});
    cells.erase(cells.begin() + its_place);
  }
  grid.header.erase(grid.header.begin() + its_place);
  return side_by_side(grid_of(results, grid), computation);
}

std::string format_json(std::span<const Explanation> explanations) {
  Json records = Json::parse(format_grid(grid_of(explanations), Format::json));
  const Explanation* first = nullptr;
  for (std::size_t row = 0; row < explanations.size(); ++row) {
    const Explanation& explanation = explanations[row];
    if (!explanation.result.measurement) continue;
    records[row].update(details(explanation));
    if (first == nullptr) {
      first = &explanation;
    } else {
      records[row]["difference"] = difference_record(*first, explanation);
    }
  }
  return records.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace shmsim
