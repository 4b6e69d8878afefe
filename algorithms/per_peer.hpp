// State for each peer, which exists only once that peer is dealt with.
#pragma once

#include <memory>
#include <vector>

namespace shmsim {

template <class State>
class PerPeer {
 public:
  explicit PerPeer(int peers) : states_(peers) {}

  State& operator[](int peer) {
    State* state = find(peer);
    return state != nullptr ? *state : create(peer);
  }

  State* find(int peer) const { return states_[peer].get(); }

 private:
  [[gnu::noinline]] State& create(int peer) { return *(states_[peer] = std::make_unique<State>()); }

  std::vector<std::unique_ptr<State>> states_;
};

}  // namespace shmsim
