// The shape of a node: its hardware threads and its caches.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "shmsim/base/location.hpp"

namespace shmsim {

struct Topology {
  struct Thread {
    Location location;
    unsigned os_index;
  };
  /// The caches of one core, which its threads share.
  struct Core {
    std::size_t l1_bytes;
    std::size_t l2_bytes;
  };

  /// The threads in hwloc's logical order. `location.thread` is the index into this vector. Cores,
  /// L3s, NUMA nodes and sockets are numbered in the order of their first thread, and each has at
  /// least one thread.
  std::vector<Thread> threads;
  std::vector<Core> cores;
  /// One size for each `Location::l3`. Cores without an L3 are grouped by socket, with a size of 0.
  /// If the description has no caches at all, a typical size is used instead.
  std::vector<std::size_t> l3_bytes;
  int numa_nodes = 1;
  int sockets = 1;
  /// The threads as `mpirun` numbers them. It ignores its own affinity, so under `taskset` it sees
  /// more than `threads`.
  std::vector<Thread> launcher_threads;
};

/// Where each rank runs.
using Placement = std::vector<Location>;

inline constexpr int max_threads = 4096;

/// A topology as text, in one of hwloc's two formats.
struct TopologyText {
  enum class Language : std::uint8_t { synthetic, xml };
  Language language = Language::synthetic;
  std::string text;

  bool operator==(const TopologyText&) const = default;
};

/// The result has only the threads that the description marks as allowed. Throws InputError.
Topology parse_topology(const TopologyText& description);

/// The threads of this host that its cpuset and this process's affinity allow.
TopologyText describe_host();

/// As in "2 sockets, 8 NUMA nodes, 32 L3s, 128 cores, 256 threads".
std::string summary(const Topology& topology);

}  // namespace shmsim
