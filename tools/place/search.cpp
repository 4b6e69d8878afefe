#include "shmsim/tools/place/search.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>

#include "shmsim/base/errors.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/scenarios/sweep/workers.hpp"
#include "shmsim/tools/place/moves.hpp"
#include "shmsim/tools/place/partition.hpp"
#include "shmsim/tools/place/spread.hpp"

namespace shmsim {
namespace {

using Precision = Application::Precision;

const std::vector<std::string> policies{"core", "hwthread", "l3cache", "numa", "socket"};

/// This many moves are simulated in parallel, and then the best of them is taken.
constexpr std::size_t batch_moves = 8;
/// After this many consecutive draws without a new pattern, the search assumes that none is left.
constexpr int max_failed_draws = 200;
/// A placement that the search found must beat the standard ones by this factor, since a policy
/// needs no rankfile.
constexpr double least_gain = 1.01;

struct Estimate {
  std::string placement;
  double time;
};

/// The default number of moves. It is lower where simulations are slow: with many ranks, or many
/// bytes to copy.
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
        workers_(controls.workers),
        random_(controls.seed),
        topology_(application.machine().topology()),
        cores_(application.cores_per_rank()) {
    if (options.spreading != Spreading::ignored) spread_.emplace(topology_, cores_);
  }

  PlacementResults run() && {
    for (const std::string& policy : policies) {
      const std::string placement = with_cores_per_rank(policy, cores_);
      if (fits(placement) && admits(bindings_of(placement))) enter("policy", placement);
    }
    for (const std::string& start : options_.starts) {
      if (admits(bindings_of(start))) {
        enter("given", start);
      } else {
        found_.refused_starts.push_back(start);
      }
    }
    if (spread_) enter("spread", text_of(topology_, spread_->example()));
    const std::size_t standard = found_.candidates.size();
    const TrafficMatrix traffic = application_.traffic();
    enter("partition", best_partition(traffic));
    enter("search", climb(estimate_best(entered()),
                          options_.tries > 0 ? options_.tries : usual_tries(traffic)));

    const std::vector<Measurement> measured =
        measure_all(application_, entered(), Precision::exact, workers_);
    for (std::size_t index = 0; index < measured.size(); ++index)
      found_.candidates[index].measurement = measured[index];
    const std::size_t best = fastest_of(measured.size());
    found_.winner =
        time(best) * least_gain < time(fastest_of(standard)) ? best : fastest_of(standard);
    return std::move(found_);
  }

 private:
  Bindings bindings_of(const std::string& placement) const {
    return application_.bindings(placement);
  }

  /// A policy does not fit if the parts that it binds to are too small for the ranks.
  bool fits(const std::string& policy) const {
    try {
      bindings_of(policy);
      return true;
    } catch (const InputError&) {
      return false;
    }
  }

  /// Whether the search may try and recommend this layout.
  bool admits(const Bindings& bindings) const {
    if (std::ranges::max(cores_) > 1 && shares_a_core(topology_, bindings)) return false;
    return options_.spreading != Spreading::required || spread_->admits(bindings);
  }

  double time(std::size_t candidate) const {
    return time_of(found_.candidates[candidate].measurement, options_.objective);
  }

  /// The index of the fastest among the first `candidates` candidates.
  std::size_t fastest_of(std::size_t candidates) const {
    std::size_t best = 0;
    for (std::size_t other = 1; other < candidates; ++other) {
      if (time(other) < time(best)) best = other;
    }
    return best;
  }

  /// Adds a candidate, unless an earlier one binds all ranks in the same way.
  void enter(const std::string& origin, const std::string& placement) {
    const Bindings bindings = bindings_of(placement);
    seen_.insert(pattern_of(topology_, bindings));
    if (entered_.insert(text_of(topology_, bindings)).second)
      found_.candidates.push_back({origin, placement});
  }

  std::vector<std::string> entered() const {
    std::vector<std::string> placements(found_.candidates.size());
    std::ranges::transform(found_.candidates, placements.begin(), &PlacementCandidate::placement);
    return placements;
  }

  Estimate estimate_best(const std::vector<std::string>& placements) const {
    const std::vector<Measurement> measured =
        measure_all(application_, placements, Precision::estimate, workers_);
    const auto best = std::ranges::min_element(
        measured, {}, [&](const Measurement& one) { return time_of(one, options_.objective); });
    return {placements[best - measured.begin()], time_of(*best, options_.objective)};
  }

  /// The candidates so far use different sets of cores. So the ranks are partitioned over each set,
  /// and the best result is returned.
  std::string best_partition(const TrafficMatrix& traffic) const {
    std::set<std::string> partitions;
    for (const PlacementCandidate& candidate : found_.candidates) {
      const Bindings bindings = bindings_of(candidate.placement);
      const Placement wanted = partitioned(traffic, placement_of(topology_, bindings));
      partitions.insert(text_of(topology_, rearranged(bindings, wanted)));
    }
    return estimate_best({partitions.begin(), partitions.end()}).placement;
  }

  std::vector<std::string> new_moves(const std::string& from, std::size_t most) {
    const Bindings bindings = bindings_of(from);
    std::vector<std::string> moves;
    for (int failed_draws = 0; moves.size() < most && failed_draws < max_failed_draws;
         ++failed_draws) {
      const Bindings next = moved(bindings, topology_, random_);
      if (!admits(next) || !seen_.insert(pattern_of(topology_, next)).second) continue;
      moves.push_back(text_of(topology_, next));
      failed_draws = 0;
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
  int workers_;
  std::mt19937_64 random_;
  const Topology& topology_;
  std::vector<int> cores_;
  std::optional<EvenSpread> spread_;
  PlacementResults found_;
  std::set<std::string> entered_;
  std::set<std::vector<int>> seen_;
};

}  // namespace

double PlacementResults::speedup(const PlacementCandidate& candidate, Objective objective) const {
  const double first = time_of(candidates.front().measurement, objective);
  const double time = time_of(candidate.measurement, objective);
  return time == first ? 1 : first / time;  // A call may take no time at all.
}

std::string note_on_refused(const std::string& start, const PlaceOptions& options) {
  return fmt::format("--placement {} was not tried, since it does not {}", start,
                     options.spreading == Spreading::required
                         ? "spread the ranks evenly over NUMA nodes, L3s and cores"
                         : "give each of a rank's threads a core of its own");
}

std::vector<Measurement> measure_all(const Application& application,
                                     const std::vector<std::string>& placements,
                                     Precision precision, int workers) {
  const auto work = [&](std::size_t task) {
    return application.measure(placements[task], precision);
  };
  std::vector<Measurement> measured;
  for (const auto& reply : map_in_workers(placements.size(), workers, work)) {
    if (!reply.value)
      throw RunError("placement {}: {}", placements[measured.size()], reply.failure);
    measured.push_back(*reply.value);
  }
  return measured;
}

PlacementResults search_placements(const Application& application, const PlaceOptions& options,
                                   const Controls& controls) {
  return PlacementSearch(application, options, controls).run();
}

}  // namespace shmsim
