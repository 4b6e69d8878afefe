// A running shmsim-simgrid, with a platform loaded.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "shmsim/base/posix.hpp"
#include "shmsim/models/network.hpp"
#include "shmsim/sim/simgrid/protocol.hpp"

namespace shmsim::sim {

/// If SimGrid gives up, any function throws InputError with the platform's name and the reason.
class SimGridProcess {
 public:
  /// Throws InputError if the platform has fewer hosts than `nodes`.
  SimGridProcess(const Network& network, int nodes);

  protocol::Route route(protocol::Ends ends);

  /// Starts flows, and runs until `until`. Adds those that have drained by then, and returns the
  /// time before which no other can.
  Instant advance(std::span<const protocol::Flow> starting, Instant until,
                  std::vector<protocol::Drained>& drained);

 private:
  /// Ends the process, however far the start has come.
  struct Child {
    Child() = default;
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    pid_t id = -1;
  };

  void start(const std::string& platform);
  /// Takes the result of an exchange.
  void require(bool is_alive) const;

  std::string name_;
  Descriptor log_;
  Descriptor socket_;
  Child child_;
};

/// Throws InputError unless SimGrid can load the platform and route among that many nodes.
void check_platform(const Network& network, int nodes);

}  // namespace shmsim::sim
