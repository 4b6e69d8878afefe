// The node as a graph of caches, memories and sockets, whose edges have limited bandwidth.
#pragma once

#include <string>
#include <vector>

#include <boost/container/static_vector.hpp>

#include "shmsim/models/machine/parameters.hpp"
#include "shmsim/models/machine/topology.hpp"
#include "shmsim/models/memory/shared_resource.hpp"

namespace shmsim {

class Interconnect {
 public:
  struct Link {
    std::string name;
    double ps_per_byte;
    SharedResource sharing;
  };
  /// The links that data crosses. The longest route is a die link, a socket link and a die link.
  using Route = boost::container::static_vector<int, 3>;
  /// An end of a route: an L3, or the memory of a NUMA node.
  enum class Terminal : int {};

  Interconnect(const Topology& topology, const MachineParameters& parameters);

  static Terminal l3(int index) { return Terminal{index}; }
  Terminal memory(int numa) const { return Terminal{l3_count_ + numa}; }

  const Route& route(Terminal from, Terminal to) const {
    return routes_[static_cast<int>(from) * terminal_count_ + static_cast<int>(to)];
  }
  /// The link that carries data from an L3 to its own cores.
  static int l3_port(int l3) { return l3; }
  /// The link that stands for a NUMA node's directory. Data that passes between two L3s also loads
  /// the directory of the NUMA node that holds its pages.
  int home(int numa) const { return l3_count_ + numa; }

  Link& link(int index) { return links_[index]; }

 private:
  int add_link(std::string name, double gbps);

  int l3_count_;
  int terminal_count_;
  std::vector<Link> links_;
  std::vector<Route> routes_;
};

}  // namespace shmsim
