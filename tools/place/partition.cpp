#include "shmsim/tools/place/partition.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/maximum_adjacency_search.hpp>

namespace shmsim {
namespace {

using Ranks = std::vector<int>;
using Graph =
    boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS, boost::no_property,
                          boost::property<boost::edge_weight_t, double>>;

constexpr int most_passes = 4;

double between(const TrafficMatrix& traffic, int a, int b) {
  return a == b ? 0 : traffic[a][b] + traffic[b][a];
}

struct Collector : boost::default_mas_visitor {
  void start_vertex(std::size_t vertex, const Graph& /*graph*/) const {
    order->push_back((*ranks)[vertex]);
  }

  const Ranks* ranks;
  Ranks* order;
};

/// Orders the ranks by maximum adjacency: each is the one with the most traffic to those before it.
/// So any prefix is a tight cluster.
Ranks by_attachment(const TrafficMatrix& traffic, const Ranks& ranks) {
  if (ranks.size() < 2) return ranks;
  Graph graph(ranks.size());
  for (std::size_t a = 0; a < ranks.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      const double bytes = between(traffic, ranks[a], ranks[b]);
      if (bytes > 0) add_edge(a, b, bytes, graph);
    }
  }
  Ranks order;
  boost::maximum_adjacency_search(
      graph,
      boost::weight_map(get(boost::edge_weight, graph)).visitor(Collector{{}, &ranks, &order}));
  return order;
}

void assign_ranks(const TrafficMatrix& traffic, Ranks ranks, const Placement& locations,
                  Level level, Placement& placement) {
  std::map<int, Placement> parts;
  for (const Location& location : locations) parts[location.part(level)].push_back(location);
  for (const auto& [number, part] : parts) {
    if (part.size() < ranks.size()) ranks = by_attachment(traffic, ranks);
    const Ranks cluster(ranks.begin(), ranks.begin() + std::ssize(part));
    ranks.erase(ranks.begin(), ranks.begin() + std::ssize(part));
    if (level != Level::core) {
      assign_ranks(traffic, cluster, part, static_cast<Level>(static_cast<int>(level) - 1),
                   placement);
      continue;
    }
    for (std::size_t thread = 0; thread < part.size(); ++thread)
      placement[cluster[thread]] = part[thread];
  }
}

/// The weight of a distance, which doubles with each level. A rough weight is enough, since the
/// result is judged by simulation.
double distance_weight(const Location& a, const Location& b) {
  return 1 << static_cast<int>(distance(a, b));
}

/// Swaps pairs of ranks while that lowers the traffic weighted by distance. It caches each rank's
/// cost at each location, so that evaluating a swap takes constant time.
class PairSwapper {
 public:
  PairSwapper(const TrafficMatrix& traffic, Placement locations)
      : traffic_(traffic),
        locations_(std::move(locations)),
        ranks_(static_cast<int>(locations_.size())),
        location_of_(ranks_),
        weights_(ranks_, Costs(ranks_)),
        costs_(weights_) {
    std::iota(location_of_.begin(), location_of_.end(), 0);
    for (int a = 0; a < ranks_; ++a) {
      for (int b = 0; b < ranks_; ++b)
        weights_[a][b] = distance_weight(locations_[a], locations_[b]);
    }
    for (int rank = 0; rank < ranks_; ++rank) {
      for (int peer = 0; peer < ranks_; ++peer) add_cost(rank, between(traffic, rank, peer), peer);
    }
  }

  /// Tries each pair once. Returns whether any was swapped.
  bool pass() {
    bool improved = false;
    for (int a = 0; a < ranks_; ++a) {
      for (int b = 0; b < a; ++b) {
        if (saving(a, b) <= 0) continue;
        exchange(a, b);
        improved = true;
      }
    }
    return improved;
  }

  Placement placement() const {
    Placement placement(ranks_);
    for (int rank = 0; rank < ranks_; ++rank) placement[rank] = locations_[location_of_[rank]];
    return placement;
  }

 private:
  using Costs = std::vector<double>;  // Indexed by location.

  void add_cost(int rank, double bytes, int peers_location) {
    if (bytes == 0) return;
    Costs& costs = costs_[rank];
    const Costs& weights = weights_[peers_location];
    for (int location = 0; location < ranks_; ++location)
      costs[location] += bytes * weights[location];
  }

  double saving(int a, int b) const {
    const int here = location_of_[a];
    const int there = location_of_[b];
    // Each cached cost assumes that the other rank stays put. In a swap their distance does not
    // change, so their mutual traffic saves nothing.
    const double mutual = between(traffic_, a, b) * (weights_[here][there] - weights_[here][here]);
    return costs_[a][here] - costs_[a][there] + costs_[b][there] - costs_[b][here] - 2 * mutual;
  }

  void exchange(int a, int b) {
    for (int rank = 0; rank < ranks_; ++rank) {
      const double more_with_a = between(traffic_, rank, a) - between(traffic_, rank, b);
      add_cost(rank, more_with_a, location_of_[b]);
      add_cost(rank, -more_with_a, location_of_[a]);
    }
    std::swap(location_of_[a], location_of_[b]);
  }

  const TrafficMatrix& traffic_;
  Placement locations_;
  int ranks_;
  std::vector<int> location_of_;
  std::vector<Costs> weights_;  // Distance weights between locations.
  std::vector<Costs> costs_;    // Indexed by rank.
};

}  // namespace

Placement partitioned(const TrafficMatrix& traffic, const Placement& locations) {
  Ranks ranks(locations.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  Placement placement(locations.size());
  assign_ranks(traffic, ranks, locations, Level::socket, placement);
  PairSwapper swapper(traffic, std::move(placement));
  for (int pass = 0; pass < most_passes && swapper.pass();) ++pass;
  return swapper.placement();
}

}  // namespace shmsim
