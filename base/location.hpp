// Where a rank runs, and how far two ranks are from each other.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace shmsim {

/// The parts of a node, smallest first. As a distance, a level is the smallest part that contains
/// both hardware threads.
enum class Level : std::uint8_t { core, l3, numa, socket, node };

inline constexpr std::array<std::string_view, 5> level_names{"core", "l3", "numa", "socket",
                                                             "node"};

/// A hardware thread and the parts that hold it, each numbered from 0 across its node.
struct Location {
  int thread = 0;
  int core = 0;
  int l3 = 0;
  int numa = 0;
  int socket = 0;
  int node = 0;

  constexpr int part(Level level) const {
    return std::array{core, l3, numa, socket, node}[static_cast<std::size_t>(level)];
  }

  bool operator==(const Location&) const = default;
};

/// The distance between two threads of one node. Sockets are compared first, because firmware can
/// report one NUMA node for two sockets.
constexpr Level distance(const Location& a, const Location& b) {
  if (a.socket != b.socket) return Level::node;
  if (a.core == b.core) return Level::core;
  if (a.l3 == b.l3) return Level::l3;
  return a.numa == b.numa ? Level::numa : Level::socket;
}

}  // namespace shmsim
