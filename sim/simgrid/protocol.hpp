// The protocol between the simulator and shmsim-simgrid.
//
// shmsim-simgrid reads a platform from its standard input, and sends a `Handshake`. It then answers
// each `Request` until the socket closes. The nodes are the platform's hosts, in the file's order.
#pragma once

#include <cstdint>

#include "shmsim/base/units.hpp"

namespace shmsim::sim::protocol {

inline constexpr const char* program_name = "shmsim-simgrid";
inline constexpr int version = 1;
inline constexpr int socket_descriptor = 3;

struct Handshake {
  int version;
  int hosts;
};

struct Ends {
  int from;
  int to;
};

struct Route {
  Duration latency;
  double ps_per_byte;  ///< The time per byte on the route's slowest link.
};

struct Flow {
  std::uint64_t name;
  Ends ends;
  std::size_t bytes;
  Instant start;
};

/// The last byte of a flow has left its source.
struct Drained {
  std::uint64_t name;
  Instant at;
};

struct Request {
  enum class Kind : std::uint64_t {
    route,  ///< Asks for the route between `ends`. The answer is a `Route`.
    /// Starts the `flows` flows that follow the question, and runs to `until`. The answer is
    /// `Progress`.
    advance,
  };
  Kind kind;
  Ends ends{};
  Instant until{};
  std::size_t flows = 0;
};

struct Progress {
  std::size_t drained;  ///< The number of `Drained` records that follow.
  Instant quiet_until;  ///< No other flow drains before this time, unless new flows start.
};

}  // namespace shmsim::sim::protocol
