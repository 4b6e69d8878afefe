#include "shmsim/scenarios/place/search.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "shmsim/base/errors.hpp"
#include "shmsim/scenarios/measurement_json.hpp"
#include "shmsim/scenarios/place/moves.hpp"
#include "shmsim/scenarios/place/partition.hpp"
#include "shmsim/scenarios/workers.hpp"

namespace shmsim {
namespace {

using Precision = Application::Precision;

const std::vector<std::string> policies{"core", "hwthread", "l3cache", "numa", "socket"};

/// Moves that are simulated side by side, before the best of them is taken.
constexpr std::size_t batch_moves = 8;
/// Draws without a new pattern, after which there is probably none.
constexpr int patience = 200;
/// A policy needs no file, so it is preferred to what gains less than this.
constexpr double worthwhile = 1.01;

class PlacementSearch {
 public:
  PlacementSearch(const Application& application, const PlaceOptions& options,
                  const Controls& controls)
      : application_(application),
        options_(options),
        jobs_(controls.jobs),
        random_(controls.seed),
        usual_(application.placed(policies.front())) {}

  Standings run() && {
    enter("policy", policies);
    enter("given", options_.starts);
    const std::size_t standard = fastest();
    enter("partition", {best_partition()});
    if (const auto found = climb(standings_.contenders[fastest()].placement))
      enter("search", {*found});
    standings_.winner = time(fastest()) * worthwhile < time(standard) ? fastest() : standard;
    return std::move(standings_);
  }

 private:
  Placement seats_of(const std::string& placement) const {
    return *application_.placed(placement).placement;
  }
  double time(std::size_t contender) const {
    return time_of(standings_.contenders[contender].measurement, options_.objective);
  }

  std::size_t fastest() const {
    std::size_t best = 0;
    for (std::size_t other = 1; other < standings_.contenders.size(); ++other) {
      if (time(other) < time(best)) best = other;
    }
    return best;
  }

  /// Leaves out a policy that seats all ranks as an earlier one does.
  void enter(const std::string& origin, std::vector<std::string> placements) {
    std::erase_if(placements, [&](const std::string& placement) {
      const Placement seats = seats_of(placement);
      seen_.insert(pattern_of(seats));
      return !entered_.insert(text_of(seats)).second;
    });
    const std::vector<Measurement> measured =
        measure_all(application_, placements, Precision::exact, jobs_);
    for (std::size_t index = 0; index < placements.size(); ++index) {
      standings_.contenders.push_back({origin, placements[index], measured[index]});
    }
  }

  /// The placement that seems fastest, and its time.
  std::pair<std::string, double> estimate_best(const std::vector<std::string>& placements) const {
    const std::vector<Measurement> measured =
        measure_all(application_, placements, Precision::estimate, jobs_);
    const auto best = std::ranges::min_element(
        measured, {}, [&](const Measurement& one) { return time_of(one, options_.objective); });
    return {placements[best - measured.begin()], time_of(*best, options_.objective)};
  }

  /// The policies differ in which cores they use, so each lends its own.
  std::string best_partition() const {
    const TrafficMatrix traffic = application_.traffic();
    std::set<std::string> partitions;
    for (const Contender& contender : standings_.contenders) {
      partitions.insert(text_of(partitioned(traffic, seats_of(contender.placement))));
    }
    return estimate_best({partitions.begin(), partitions.end()}).first;
  }

  std::vector<std::string> new_moves(const std::string& from, std::size_t most) {
    const Placement seats = seats_of(from);
    std::vector<std::string> moves;
    for (int in_vain = 0; moves.size() < most && in_vain < patience; ++in_vain) {
      const Placement next = moved(seats, usual_.machine->topology(), random_);
      if (!seen_.insert(pattern_of(next)).second) continue;
      moves.push_back(text_of(next));
      in_vain = 0;
    }
    return moves;
  }

  /// Nothing if no move was better.
  std::optional<std::string> climb(const std::string& start) {
    std::size_t left =
        options_.tries > 0 ? options_.tries : std::clamp(4096 / usual_.asked.ranks, 16, 256);
    auto best = estimate_best({start});
    while (left > 0) {
      const std::vector<std::string> moves = new_moves(best.first, std::min(left, batch_moves));
      if (moves.empty()) break;
      left -= moves.size();
      if (auto next = estimate_best(moves); next.second < best.second) best = std::move(next);
    }
    return best.first != start ? std::optional(best.first) : std::nullopt;
  }

  const Application& application_;
  const PlaceOptions& options_;
  int jobs_;
  std::mt19937_64 random_;
  ResolvedCase usual_;
  Standings standings_;
  std::set<std::string> entered_;
  std::set<std::vector<int>> seen_;
};

}  // namespace

std::vector<Measurement> measure_all(const Application& application,
                                     const std::vector<std::string>& placements,
                                     Precision precision, int jobs) {
  std::vector<std::size_t> tasks(placements.size());
  std::iota(tasks.begin(), tasks.end(), 0);
  std::vector<Measurement> measured(placements.size());
  run_in_workers(
      tasks, jobs,
      [&](std::size_t task) {
        return nlohmann::json(application.measure(placements[task], precision)).dump();
      },
      [&](std::size_t task, const Reply& reply) {
        if (!reply.succeeded) throw RunError("placement {}: {}", placements[task], reply.text);
        measured[task] = nlohmann::json::parse(reply.text).get<Measurement>();
      });
  return measured;
}

Standings search_placements(const Application& application, const PlaceOptions& options,
                            const Controls& controls) {
  return PlacementSearch(application, options, controls).run();
}

}  // namespace shmsim
