// A recorded rank's address space, as timing-only memory. Where the application reused a buffer,
// the replay reuses it too, and finds it in the same cache state.
#pragma once

#include <map>

#include "shmsim/algorithms/p2p/endpoint.hpp"

namespace shmsim {

class ReplayBuffers {
 public:
  static constexpr std::size_t max_bytes = 256 * gib;

  explicit ReplayBuffers(Endpoint& endpoint) : endpoint_(endpoint) {}

  Bytes at(std::uint64_t address, std::size_t bytes) {
    // Each block is twice `max_bytes` long, so that a buffer that starts near its end still fits.
    const auto stretch =
        stretches_.try_emplace(address / max_bytes, endpoint_, 2 * max_bytes, Content::timing_only);
    return stretch.first->second.subspan(address % max_bytes, bytes);
  }

 private:
  Endpoint& endpoint_;
  std::map<std::uint64_t, PrivateBlock> stretches_;
};

}  // namespace shmsim
