#include "shmsim/sim/observers/critical_path.hpp"

#include <cassert>

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/dag_shortest_paths.hpp>

namespace shmsim::sim {
namespace {

/// A vertex of the dependency graph: a rank's entry, the final exit, the issue of a store that a
/// rank waited for, or the arrival of such a store.
struct Moment {
  int rank;
  Instant at;

  auto operator<=>(const Moment&) const = default;
};

using Vertex = std::uint32_t;
/// An edge leads from a moment to one that it depends on. Weights are negated durations, so that a
/// shortest-path search finds the longest path.
struct Edge {
  Duration::rep weight;
};
using Graph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, Edge,
                                                 boost::no_property, Vertex>;

class Dependencies {
 public:
  Dependencies(std::span<const History> histories, Moment end) : histories_(histories), end_(end) {
    moments_.push_back(end);
    for (int rank = 0; rank < std::ssize(histories); ++rank) {
      moments_.push_back({rank, histories[rank].entry()});
      for (const Wait& wait : histories[rank].waits()) {
        moments_.push_back({rank, wait.until});
        moments_.push_back({wait.cause.rank, wait.cause.issued});
      }
    }
    std::ranges::sort(moments_);
    moments_.erase(std::ranges::unique(moments_).begin(), moments_.end());
  }

  /// Returns the moments of the path in time order.
  std::vector<Moment> longest_path() const {
    const Graph graph = make_graph();
    std::vector<Duration::rep> distances(moments_.size());
    std::vector<Vertex> next(moments_.size());
    dag_shortest_paths(graph, vertex_of(end_),
                       boost::weight_map(get(&Edge::weight, graph))
                           .distance_map(distances.data())
                           .predecessor_map(next.data()));

    // A moment's slack. The critical path begins at the earliest moment that has none.
    const auto spare = [&](Vertex vertex) {
      return distances[vertex] > 0 ? Duration::max()
                                   : end_.at - moments_[vertex].at + Duration(distances[vertex]);
    };
    Vertex at = vertex_of(end_);
    for (Vertex vertex = 0; vertex < moments_.size(); ++vertex) {
      if (spare(vertex) == Duration{} && moments_[vertex].at < moments_[at].at) at = vertex;
    }
    std::vector<Moment> path{moments_[at]};
    for (; next[at] != at; at = next[at]) path.push_back(moments_[next[at]]);
    return path;
  }

  /// The wait that ends at a moment, if any.
  const Wait* wait_until(const Moment& moment) const {
    const std::deque<Wait>& waits = histories_[moment.rank].waits();
    const auto wait = std::ranges::lower_bound(waits, moment.at, {}, &Wait::until);
    return wait != waits.end() && wait->until == moment.at ? &*wait : nullptr;
  }

 private:
  Vertex vertex_of(const Moment& moment) const {
    return static_cast<Vertex>(std::ranges::lower_bound(moments_, moment) - moments_.begin());
  }

  // A moment depends on the rank's work since its previous moment, and on any store that it
  // awaited.
  Graph make_graph() const {
    std::vector<std::pair<Vertex, Vertex>> ends;
    std::vector<Edge> edges;
    const auto depend = [&](Vertex later, Vertex earlier, Duration between) {
      ends.emplace_back(later, earlier);
      edges.push_back({-between.count()});
    };
    for (Vertex vertex = 0; vertex < moments_.size(); ++vertex) {
      const Moment& moment = moments_[vertex];
      if (moment.at <= histories_[moment.rank].entry()) continue;
      const Wait* wait = wait_until(moment);
      const Instant worked_until = wait != nullptr ? wait->from : moment.at;
      depend(vertex, vertex - 1, worked_until - moments_[vertex - 1].at);
      if (wait == nullptr) continue;
      depend(vertex, vertex_of({wait->cause.rank, wait->cause.issued}),
             moment.at - wait->cause.issued);
    }
    return {boost::edges_are_sorted, ends.begin(), ends.end(), edges.begin(),
            static_cast<Vertex>(moments_.size())};
  }

  std::span<const History> histories_;
  Moment end_;
  std::vector<Moment> moments_;  // Sorted. A vertex is an index into this vector.
};

}  // namespace

CriticalPath critical_path(std::span<const History> histories, int last) {
  const Dependencies dependencies(histories, {last, histories[last].exit()});
  CriticalPath path;
  for (const Moment& moment : dependencies.longest_path()) {
    if (path.legs.empty() || path.legs.back().rank != moment.rank) {
      if (!path.legs.empty()) {
        Leg& sender = path.legs.back();
        sender.served = std::min(dependencies.wait_until(moment)->cause.served, moment.at);
        path.parts[Activity::queueing] += sender.served - sender.until;
        path.parts[Activity::line] += moment.at - sender.served;
      }
      path.legs.push_back({moment.rank, moment.at});
    }
    path.legs.back().until = path.legs.back().served = moment.at;
  }
  for (const Leg& leg : path.legs) histories[leg.rank].tally(leg.from, leg.until, path.parts);
  assert(path.parts.total() == path.length());
  return path;
}

}  // namespace shmsim::sim
