// Lookup tables for the locations and distances in a node, as the cost mechanisms need them.
#pragma once

#include <vector>

#include "shmsim/models/machine/topology.hpp"

namespace shmsim {

class Distances {
 public:
  explicit Distances(const Topology& topology)
      : l3s_(topology.l3_bytes.size()),
        cores_(topology.cores.size()),
        socket_of_numa_(topology.numa_nodes) {
    for (const auto& thread : topology.threads) threads_.push_back(thread.location);
    for (std::size_t thread = threads_.size(); thread-- > 0;) {
      const Location& at = threads_[thread];
      cores_[at.core] = at;
      socket_of_numa_[at.numa] = at.socket;
    }
  }

  std::size_t l3s() const { return l3s_; }
  const Location& thread(int index) const { return threads_[index]; }
  /// The first thread of a core.
  const Location& core(int index) const { return cores_[index]; }

  Level to_memory(const Location& from, int numa) const {
    if (from.numa == numa) return Level::numa;
    return from.socket == socket_of_numa_[numa] ? Level::socket : Level::node;
  }

 private:
  std::size_t l3s_;
  std::vector<Location> threads_;
  std::vector<Location> cores_;
  std::vector<int> socket_of_numa_;
};

}  // namespace shmsim
