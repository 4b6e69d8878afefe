// Per-peer state, which is created when the peer is first used.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

namespace shmsim {

/// A dense table, for the ranks of one node.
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

/// A hash table, for the ranks of many nodes. It is slower, but unused peers take no memory.
template <class State>
class PerPeerSparse {
 public:
  explicit PerPeerSparse(int /*peers*/) {}

  State& operator[](int peer) { return states_[peer]; }

 private:
  std::unordered_map<int, State> states_;
};

}  // namespace shmsim
