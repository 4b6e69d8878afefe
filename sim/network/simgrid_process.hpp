// A running shmsim-simgrid, with a platform loaded.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "shmsim/base/posix.hpp"
#include "shmsim/base/process.hpp"
#include "shmsim/models/machine/network.hpp"
#include "shmsim/sim/simgrid/protocol.hpp"

namespace shmsim::sim {

/// If SimGrid fails, every member function throws InputError with the platform's name and the
/// reason.
class SimGridProcess {
 public:
  /// Throws InputError if the platform has fewer hosts than `nodes`.
  SimGridProcess(const Network& network, int nodes);

  protocol::Route route(protocol::Ends ends);

  struct Advance {
    std::vector<protocol::Drained> drained;
    Instant quiet_until;  ///< No other flow can drain before this time.
  };
  /// Starts the given flows, and runs SimGrid up to the time `until`.
  Advance advance(std::span<const protocol::Flow> starting, Instant until);

 private:
  void start(const std::string& platform);
  /// Throws InputError with SimGrid's error message unless `answered` is true.
  void require(bool answered) const;

  std::string name_;
  Descriptor log_;
  Descriptor socket_;
  ChildProcess child_;
};

/// Throws RunError if this installation lacks the program that asks SimGrid.
void require_simgrid();

/// Throws InputError unless SimGrid can load the platform and route among that many nodes.
void check_platform(const Network& network, int nodes);

}  // namespace shmsim::sim
