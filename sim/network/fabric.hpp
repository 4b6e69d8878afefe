// The switches and cables between the network cards, as SimGrid simulates them.
//
// SimGrid's clock lags behind the simulation's. A flow arrives no sooner than one route latency
// after its last byte has left the source. SimGrid therefore need not catch up before then, and new
// flows can be sent to it in batches.
#pragma once

#include <unordered_map>
#include <vector>

#include "shmsim/sim/network/simgrid_process.hpp"

namespace shmsim::sim {

class Fabric {
 public:
  Fabric(const Network& network, int nodes) : simgrid_(network, nodes), nodes_(nodes) {}

  const protocol::Route& route(protocol::Ends ends) {
    const auto [entry, is_new] = routes_.try_emplace(std::int64_t{ends.from} * nodes_ + ends.to);
    if (is_new) entry->second = simgrid_.route(ends);
    return entry->second;
  }

  /// Flows must be started in the order of their start times.
  void start(const protocol::Flow& flow) {
    lookahead_ = std::min(lookahead_, route(flow.ends).latency);
    quiet_until_ = std::min(quiet_until_, flow.start);
    unsent_.push_back(flow);
  }

  /// The time by which `catch_up` must next be called.
  Instant deadline() const {
    return quiet_until_ == Instant::max() ? quiet_until_ : quiet_until_ + lookahead_;
  }

  /// Advances SimGrid to `now`. Returns the flows that have drained since the last call.
  std::vector<protocol::Drained> catch_up(Instant now) {
    SimGridProcess::Advance advance = simgrid_.advance(unsent_, now);
    unsent_.clear();
    quiet_until_ = advance.quiet_until;
    return std::move(advance.drained);
  }

 private:
  SimGridProcess simgrid_;
  int nodes_;
  std::unordered_map<std::int64_t, protocol::Route> routes_;
  std::vector<protocol::Flow> unsent_;
  Instant quiet_until_ = Instant::max();
  Duration lookahead_ = Duration::max();  // The least latency of any flow so far.
};

}  // namespace shmsim::sim
