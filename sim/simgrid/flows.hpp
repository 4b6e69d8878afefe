// Flows that share a platform's links, as SimGrid divides their bandwidth.
//
// SimGrid's running time grows with the number of flows, so all flows from one node to another are
// bundled into one. A bundle is sent in rounds. Each round carries the same number of bytes for
// every flow that was in the bundle when the round began.
#pragma once

#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include <simgrid/s4u/Comm.hpp>

#include "protocol.hpp"

namespace shmsim::sim {

class Flows {
 public:
  /// Only one instance may exist, because SimGrid's signals are global.
  Flows(simgrid::s4u::Engine& engine, std::vector<simgrid::s4u::Host*> hosts);

  protocol::Route route(protocol::Ends ends) const;

  /// Flows must be started in the order of their start times.
  void start(const protocol::Flow& flow);
  void advance(Instant until);
  Instant next_event() const;

  std::vector<protocol::Drained> take_drained() { return std::exchange(drained_, {}); }

 private:
  struct Member {
    std::uint64_t name;
    std::size_t bytes_left;  // The bytes that remain after the current round.
  };
  struct Bundle {
    protocol::Ends ends;
    std::vector<Member> members;
    simgrid::s4u::CommPtr round;
  };

  void begin_round(Bundle& bundle);
  void end_round(Bundle& bundle);

  simgrid::s4u::Engine& engine_;
  std::vector<simgrid::s4u::Host*> hosts_;
  std::map<std::pair<int, int>, Bundle> bundles_;
  std::unordered_map<const simgrid::s4u::Activity*, Bundle*> under_way_;
  std::vector<Bundle*> ended_;
  std::vector<protocol::Drained> drained_;
  Instant now_;
};

}  // namespace shmsim::sim
