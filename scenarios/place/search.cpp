#include "shmsim/scenarios/place/search.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "shmsim/base/errors.hpp"
#include "shmsim/scenarios/measurement_json.hpp"
#include "shmsim/scenarios/place/moves.hpp"
#include "shmsim/scenarios/place/partition.hpp"
#include "shmsim/scenarios/sweep/tasks.hpp"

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

struct Estimate {
  std::string placement;
  double time;
};

/// Fewer where each simulation takes long: with many ranks, or many bytes to copy.
std::size_t usual_tries(const TrafficMatrix& traffic) {
  double bytes = 0;
  for (const std::vector<double>& sent : traffic)
    bytes = std::accumulate(sent.begin(), sent.end(), bytes);
  const double weight =
      std::max({1.0, static_cast<double>(traffic.size()) / 16, bytes / (16 * mib)});
  return std::max<std::size_t>(16, static_cast<std::size_t>(256 / weight));
}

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
    for (const std::string& policy : policies) enter("policy", policy);
    for (const std::string& start : options_.starts) enter("given", start);
    const std::size_t standard = standings_.contenders.size();
    const TrafficMatrix traffic = application_.traffic();
    enter("partition", best_partition(traffic));
    enter("search", climb(estimate_best(entered()),
                          options_.tries > 0 ? options_.tries : usual_tries(traffic)));

    const std::vector<Measurement> measured =
        measure_all(application_, entered(), Precision::exact, jobs_);
    for (std::size_t index = 0; index < measured.size(); ++index)
      standings_.contenders[index].measurement = measured[index];
    const std::size_t best = fastest_of(measured.size());
    standings_.winner =
        time(best) * worthwhile < time(fastest_of(standard)) ? best : fastest_of(standard);
    return std::move(standings_);
  }

 private:
  Placement seats_of(const std::string& placement) const {
    return *application_.placed(placement).placement;
  }
  double time(std::size_t contender) const {
    return time_of(standings_.contenders[contender].measurement, options_.objective);
  }

  /// Among so many of the first.
  std::size_t fastest_of(std::size_t contenders) const {
    std::size_t best = 0;
    for (std::size_t other = 1; other < contenders; ++other) {
      if (time(other) < time(best)) best = other;
    }
    return best;
  }

  /// Unless it seats all ranks as an earlier one does.
  void enter(const std::string& origin, const std::string& placement) {
    const Placement seats = seats_of(placement);
    seen_.insert(pattern_of(seats));
    if (seatings_.insert(text_of(seats)).second)
      standings_.contenders.push_back({origin, placement});
  }

  std::vector<std::string> entered() const {
    std::vector<std::string> placements(standings_.contenders.size());
    std::ranges::transform(standings_.contenders, placements.begin(), &Contender::placement);
    return placements;
  }

  Estimate estimate_best(const std::vector<std::string>& placements) const {
    const std::vector<Measurement> measured =
        measure_all(application_, placements, Precision::estimate, jobs_);
    const auto best = std::ranges::min_element(
        measured, {}, [&](const Measurement& one) { return time_of(one, options_.objective); });
    return {placements[best - measured.begin()], time_of(*best, options_.objective)};
  }

  /// The policies differ in which cores they use, so each lends its own.
  std::string best_partition(const TrafficMatrix& traffic) const {
    std::set<std::string> partitions;
    for (const Contender& contender : standings_.contenders) {
      partitions.insert(text_of(partitioned(traffic, seats_of(contender.placement))));
    }
    return estimate_best({partitions.begin(), partitions.end()}).placement;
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

  std::string climb(Estimate best, std::size_t tries) {
    while (tries > 0) {
      const std::vector<std::string> moves =
          new_moves(best.placement, std::min(tries, batch_moves));
      if (moves.empty()) break;
      tries -= moves.size();
      if (Estimate next = estimate_best(moves); next.time < best.time) best = std::move(next);
    }
    return best.placement;
  }

  const Application& application_;
  const PlaceOptions& options_;
  int jobs_;
  std::mt19937_64 random_;
  ResolvedCase usual_;
  Standings standings_;
  std::set<std::string> seatings_;
  std::set<std::vector<int>> seen_;
};

}  // namespace

std::vector<Measurement> measure_all(const Application& application,
                                     const std::vector<std::string>& placements,
                                     Precision precision, int jobs) {
  const auto work = [&](std::size_t task) {
    return nlohmann::json(application.measure(placements[task], precision)).dump();
  };
  std::vector<Measurement> measured;
  for (const Reply& reply : replies_to(placements.size(), jobs, work)) {
    if (!reply.succeeded)
      throw RunError("placement {}: {}", placements[measured.size()], reply.text);
    measured.push_back(nlohmann::json::parse(reply.text).get<Measurement>());
  }
  return measured;
}

Standings search_placements(const Application& application, const PlaceOptions& options,
                            const Controls& controls) {
  return PlacementSearch(application, options, controls).run();
}

}  // namespace shmsim
