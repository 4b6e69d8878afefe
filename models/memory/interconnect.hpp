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
  /// The links that data crosses. The longest is die link, socket link, die link.
  using Route = boost::container::static_vector<int, 3>;
  /// An end of a route.
  enum class Place : int {};

  Interconnect(const Topology& topology, const Parameters& parameters);

  static Place l3(int index) { return Place{index}; }
  Place memory(int numa) const { return Place{l3_count_ + numa}; }

  const Route& route(Place from, Place to) const {
    return routes_[static_cast<int>(from) * place_count_ + static_cast<int>(to)];
  }
  /// What an L3 supplies to its own cores crosses this link.
  static int l3_port(int l3) { return l3; }
  /// What passes between two L3s also loads this link, of the NUMA node where its pages lie.
  int home(int numa) const { return l3_count_ + numa; }

  Link& link(int index) { return links_[index]; }

 private:
  int add_link(std::string name, double gbps);

  int l3_count_;
  int place_count_;
  std::vector<Link> links_;
  std::vector<Route> routes_;
};

}  // namespace shmsim
