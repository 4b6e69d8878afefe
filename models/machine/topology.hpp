// The shape of a node: its hardware threads and its caches.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/base/location.hpp"

namespace shmsim {

/// Says how far apart two hardware threads are, for each result of `distance`.
inline constexpr std::array<std::string_view, level_names.size()> distance_phrases{
    "within one core", "within one L3", "within one NUMA node", "within one socket",
    "between sockets"};

/// A processor as it identifies itself. What a description leaves out is empty or 0.
struct Processor {
  /// Stands for all makers of Arm cores. The family is then the implementer, and the model the
  /// part.
  static constexpr std::string_view arm_vendor = "Arm";

  std::string vendor;
  int family = 0;
  int model = 0;
  int stepping = 0;
  std::string name;
};

struct Topology {
  struct Thread {
    Location location;
    unsigned os_index;
  };
  /// The threads of a core share its caches.
  struct Core {
    std::size_t l1_bytes;
    std::size_t l2_bytes;
    /// Whether it is of the slower kind, on a processor that has cores of two kinds.
    bool is_efficiency_core = false;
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
  Processor processor;
  std::size_t page_bytes = 0;  ///< 0 if the description does not say.
};

/// Where each rank runs.
using Placement = std::vector<Location>;

inline constexpr int max_threads = 4096;

/// A topology as text, in one of hwloc's two formats.
struct TopologyText {
  enum class Language : std::uint8_t { synthetic, xml };
  Language language = Language::synthetic;
  std::string text;
  /// Logical core numbers, as in `8-15,20`. If there are any, they replace what the text says.
  std::string efficiency_cores;

  bool operator==(const TopologyText&) const = default;
};

/// The result has only the threads that the description marks as allowed. Throws InputError.
Topology parse_topology(const TopologyText& description);

/// The threads of this host that its cpuset and this process's affinity allow.
TopologyText describe_host();

/// Whether the two have the same threads in the same cores, caches, NUMA nodes and sockets.
bool have_same_shape(const Topology& first, const Topology& second);

/// As in "2 sockets, 8 NUMA nodes, 32 L3s, 128 cores, 256 threads".
std::string summary(const Topology& topology);

}  // namespace shmsim
