// Flows that share a platform's links, as SimGrid divides their bandwidth.
//
// All flows from one node to another are one flow to SimGrid, whose cost grows with their number.
// They go in rounds, each of which carries the same amount for all that are there at its start.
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
  /// There is only one, as SimGrid's signals are global.
  Flows(simgrid::s4u::Engine& engine, std::vector<simgrid::s4u::Host*> hosts);

  protocol::Route route(protocol::Ends ends) const;

  /// Flows come in the order of their starts.
  void start(const protocol::Flow& flow);
  void advance(Instant until);
  Instant next_event() const;

  std::vector<protocol::Drained> take_drained() { return std::exchange(drained_, {}); }

 private:
  struct Member {
    std::uint64_t name;
    std::size_t bytes_left;  // After the present round.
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
