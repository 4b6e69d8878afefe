#include "shmsim/models/memory/interconnect.hpp"

#include <algorithm>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>
#include <fmt/core.h>

namespace shmsim {
namespace {

constexpr int unlimited = -1;

struct Edge {
  int link = unlimited;
};
using Graph =
    boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Edge>;

/// The shortest route from one vertex to each of the first `terminals`.
std::vector<Interconnect::Route> routes_from(const Graph& graph, std::size_t from, int terminals) {
  std::vector<Graph::edge_descriptor> arrival(num_vertices(graph));
  breadth_first_search(graph, from,
                       boost::visitor(boost::make_bfs_visitor(boost::record_edge_predecessors(
                           arrival.data(), boost::on_tree_edge{}))));
  std::vector<Interconnect::Route> routes(terminals);
  for (int to = 0; to < terminals; ++to) {
    for (std::size_t at = to; at != from; at = source(arrival[at], graph)) {
      if (graph[arrival[at]].link != unlimited) routes[to].push_back(graph[arrival[at]].link);
    }
  }
  return routes;
}

}  // namespace

int Interconnect::add_link(std::string name, double gbps) {
  links_.push_back({std::move(name), 1000 / gbps, {}});
  return static_cast<int>(links_.size()) - 1;
}

Interconnect::Interconnect(const Topology& topology, const MachineParameters& parameters)
    : l3_count_(static_cast<int>(topology.l3_bytes.size())),
      terminal_count_(l3_count_ + topology.numa_nodes) {
  std::vector<int> socket_of_l3(l3_count_);
  std::vector<int> numa_of_l3(l3_count_);
  std::vector<int> socket_of_numa(topology.numa_nodes, topology.sockets);
  for (const auto& [at, os_index] : topology.threads) {
    socket_of_l3[at.l3] = at.socket;
    numa_of_l3[at.l3] = at.numa;
    socket_of_numa[at.numa] = std::min(socket_of_numa[at.numa], at.socket);
  }
  for (int l3 = 0; l3 < l3_count_; ++l3) add_link(fmt::format("L3 {}", l3), parameters.l3_gbps);
  for (int numa = 0; numa < topology.numa_nodes; ++numa) {
    add_link(fmt::format("directory {}", numa), parameters.home_gbps);
  }

  // Data leaves through the port of its NUMA node, and arrives through the hub of a socket.
  Graph graph(terminal_count_ + topology.sockets + topology.numa_nodes);
  const auto port = [&](int numa) { return terminal_count_ + topology.sockets + numa; };
  const auto hub = [&](int socket) { return terminal_count_ + socket; };
  for (int l3 = 0; l3 < l3_count_; ++l3) {
    const int socket = socket_of_l3[l3];
    const auto die_link = [&](std::string_view direction, double gbps) -> Edge {
      if (std::ranges::count(socket_of_l3, socket) == 1) return {unlimited};
      return {add_link(fmt::format("die link {} L3 {}", direction, l3), gbps)};
    };
    add_edge(l3, port(numa_of_l3[l3]), die_link("from", parameters.die_out_gbps), graph);
    add_edge(hub(socket), l3, die_link("to", parameters.die_in_gbps), graph);
  }
  for (int numa = 0; numa < topology.numa_nodes; ++numa) {
    const Edge controller{add_link(fmt::format("memory {}", numa), parameters.memory_gbps)};
    const int own = socket_of_numa[numa];
    add_edge(l3_count_ + numa, port(numa), controller, graph);
    add_edge(hub(own), l3_count_ + numa, controller, graph);
    for (int socket = 0; socket < topology.sockets; ++socket) {
      const std::string name = fmt::format("link from NUMA node {} to socket {}", numa, socket);
      const Edge link{socket == own ? unlimited : add_link(name, parameters.socket_link_gbps)};
      add_edge(port(numa), hub(socket), link, graph);
    }
  }

  for (int from = 0; from < terminal_count_; ++from) {
    std::ranges::move(routes_from(graph, from, terminal_count_), std::back_inserter(routes_));
  }
}

}  // namespace shmsim
