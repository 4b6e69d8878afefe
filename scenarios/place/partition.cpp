#include "shmsim/scenarios/place/partition.hpp"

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

/// Each next rank is the one that talks most with those before it, so any start is a tight cluster.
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

void seat(const TrafficMatrix& traffic, Ranks ranks, const Placement& seats, Level level,
          Placement& placement) {
  std::map<int, Placement> parts;
  for (const Location& location : seats) parts[location.part(level)].push_back(location);
  for (const auto& [number, part] : parts) {
    if (part.size() < ranks.size()) ranks = by_attachment(traffic, ranks);
    const Ranks cluster(ranks.begin(), ranks.begin() + std::ssize(part));
    ranks.erase(ranks.begin(), ranks.begin() + std::ssize(part));
    if (level != Level::core) {
      seat(traffic, cluster, part, static_cast<Level>(static_cast<int>(level) - 1), placement);
      continue;
    }
    for (std::size_t thread = 0; thread < part.size(); ++thread)
      placement[cluster[thread]] = part[thread];
  }
}

/// Each level is taken as twice as far as the one below. The simulation has the last word.
double way(const Location& a, const Location& b) {
  return 1 << static_cast<int>(distance(a, b));
}

bool swap_while_better(const TrafficMatrix& traffic, Placement& placement) {
  const int ranks = static_cast<int>(placement.size());
  bool improved = false;
  for (int a = 0; a < ranks; ++a) {
    for (int b = 0; b < a; ++b) {
      double saved = 0;
      for (int other = 0; other < ranks; ++other) {
        if (other == a || other == b) continue;
        saved += (between(traffic, a, other) - between(traffic, b, other)) *
                 (way(placement[a], placement[other]) - way(placement[b], placement[other]));
      }
      if (saved <= 0) continue;
      std::swap(placement[a], placement[b]);
      improved = true;
    }
  }
  return improved;
}

}  // namespace

Placement partitioned(const TrafficMatrix& traffic, const Placement& seats) {
  Ranks ranks(seats.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  Placement placement(seats.size());
  seat(traffic, ranks, seats, Level::socket, placement);
  for (int pass = 0; pass < most_passes && swap_while_better(traffic, placement);) ++pass;
  return placement;
}

}  // namespace shmsim
