#include "shmsim/tools/report/page_data.hpp"

#include <cmath>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "shmsim/tools/report/description.hpp"

namespace shmsim {
namespace {

using nlohmann::json;

/// Numbers the distinct values that it is given, so that the page holds each only once.
template <class Value>
class Numbering {
 public:
  std::size_t number_of(const Value& value) {
    const auto [entry, is_new] = numbers_.try_emplace(value, values_.size());
    if (is_new) values_.push_back(value);
    return entry->second;
  }

  const std::vector<Value>& values() const { return values_; }

 private:
  std::map<Value, std::size_t> numbers_;
  std::vector<Value> values_;
};

/// The socket, NUMA node, L3 and core of each hardware thread.
using ThreadPlaces = std::vector<std::array<int, 4>>;
/// The rank and the core of each rank of the first node.
using RankCores = std::vector<std::array<int, 2>>;

ThreadPlaces thread_places(const Topology& topology) {
  ThreadPlaces places;
  for (const Topology::Thread& thread : topology.threads) {
    const Location& at = thread.location;
    places.push_back({at.socket, at.numa, at.l3, at.core});
  }
  return places;
}

RankCores rank_cores(const Placement& placement) {
  RankCores cores;
  for (int rank = 0; rank < std::ssize(placement); ++rank) {
    if (placement[rank].node == 0) cores.push_back({rank, placement[rank].core});
  }
  return cores;
}

/// Rows are arrays here, since the column names would be most of a large page.
json grid_data(const Grid& grid) {
  json rows = json::array();
  for (const auto& object : nlohmann::ordered_json::parse(format_grid(grid, Format::json))) {
    json& row = rows.emplace_back(json::array());
    for (const auto& cell : object) row.emplace_back(cell);
  }
  return {{"header", grid.header}, {"rows", std::move(rows)}};
}

json answer_data(const Answer& answer) {
  json tables = json::array();
  for (const auto& [title, grid] : answer.tables) {
    tables.push_back({{"title", title}, {"grid", grid_data(grid)}});
  }
  return {{"headline", answer.headline}, {"details", answer.details}, {"tables", tables}};
}

json deployment_data(const Deployment& deployment, const std::string& file_text) {
  json instructions = json::array();
  for (const auto& [label, command] : deployment.instructions) {
    instructions.push_back({{"label", label}, {"command", command}});
  }
  return {{"instructions", instructions},
          {"remarks", deployment.remarks},
          {"fileName", deployment.file_name},
          {"fileText", file_text},
          {"fileWasWritten", deployment.file_was_written}};
}

json facts_data(const std::vector<Fact>& facts) {
  json data = json::array();
  for (const auto& [label, lines] : facts) data.push_back({{"label", label}, {"lines", lines}});
  return data;
}

json explanation_data(const Explanation& explanation) {
  const Description description = description_of(explanation);
  json terms = json::array();
  for (const auto& [name, us, share, note] : description.terms) {
    terms.push_back(
        {{"name", name}, {"us", us}, {"share", share ? json(*share) : json()}, {"note", note}});
  }
  return {{"bottleneck", description.bottleneck},
          {"cause", description.cause},
          {"evidence", description.evidence},
          {"whatRuns", facts_data(description.what_runs)},
          {"path", facts_data(description.path)},
          {"terms", terms},
          {"contention", facts_data(description.contention)}};
}

/// Times are picoseconds since the first rank's entry.
json timeline_data(const CallTimeline& timeline) {
  const auto since_origin = [&](Instant at) { return (at - timeline.origin).count(); };
  Numbering<std::string> step_names;
  json ranks = json::array();
  for (std::size_t rank = 0; rank < timeline.tracks.size(); ++rank) {
    const sim::Track& track = timeline.tracks[rank];
    json steps = json::array();
    for (const auto& [name, from, until] : std::span(track.spans).subspan(1)) {
      steps.push_back({step_names.number_of(name), since_origin(from), since_origin(until)});
    }
    // A slice is one number, which holds its length and its activity.
    std::vector<std::int64_t> slices;
    for (const auto& [activity, from, until] : timeline.slices[rank]) {
      slices.push_back((until - from).count() * std::ssize(sim::activity_names) +
                       static_cast<std::int64_t>(activity));
    }
    ranks.push_back({{"name", track.name},
                     {"entry", since_origin(track.spans.front().from)},
                     {"steps", steps},
                     {"slices", slices}});
  }
  json path = json::array();
  for (const sim::Leg& leg : timeline.path) {
    path.push_back({leg.rank, since_origin(leg.from), since_origin(leg.until)});
  }
  return {{"grain", timeline.grain.count()},
          {"stepNames", step_names.values()},
          {"ranks", std::move(ranks)},
          {"path", std::move(path)},
          {"legsBeforeMerging", timeline.legs_before_merging}};
}

/// Fields that are empty are left out, as they are for most rows of a large page.
json view_data(const JobView& view, Numbering<std::string>& load_names) {
  json data = json::object();
  if (!view.ran.empty()) data["ran"] = view.ran;
  if (view.substituted) data["substituted"] = true;
  for (const auto& [name, share] : view.loads) {
    data["loads"].push_back({load_names.number_of(name), std::round(share * 1e6) / 1e6});
  }
  if (view.explanation) data["explanation"] = explanation_data(*view.explanation);
  if (view.timeline) data["timeline"] = timeline_data(*view.timeline);
  if (!view.why_no_timeline.empty()) data["whyNoTimeline"] = view.why_no_timeline;
  if (!view.calls.header.empty()) data["calls"] = grid_data(view.calls);
  if (!view.activities.rows.empty()) data["activities"] = grid_data(view.activities);
  return data;
}

}  // namespace

std::string format_page_data(const Report& report, std::string_view command) {
  const Page page = report.page();
  Numbering<ThreadPlaces> topologies;
  Numbering<RankCores> placements;
  Numbering<std::string> load_names;
  json views = json::array();
  for (const JobView& view : page.views) {
    json& data = views.emplace_back(view_data(view, load_names));
    data["topology"] = topologies.number_of(thread_places(view.machine->topology()));
    data["placement"] = placements.number_of(rank_cores(*view.placement));
  }
  const json data{{"command", command},
                  {"heading", page.heading},
                  {"expectedError", page.expected_error},
                  {"notes", report.notes},
                  {"failures", report.failures},
                  {"answer", answer_data(page.answer)},
                  {"deployment", deployment_data(report.deployment, report.product.value_or(""))},
                  {"grid", grid_data(page.rows)},
                  {"views", std::move(views)},
                  {"openingRow", page.opening_row ? json(*page.opening_row) : json()},
                  {"worstRows", page.worst_rows},
                  {"objectiveColumn", page.objective_column},
                  {"topologies", topologies.values()},
                  {"placements", placements.values()},
                  {"loadNames", load_names.values()},
                  {"activityNames", sim::activity_names},
                  {"traffic", page.traffic}};
  return boost::replace_all_copy(data.dump(-1, ' ', false, json::error_handler_t::replace), "<",
                                 "\\u003c");
}

}  // namespace shmsim
