// A recorded rank's address space, as timing-only memory. A buffer that the application used again
// is therefore used again, and is in the caches as it was left.
#pragma once

#include <map>

#include "shmsim/algorithms/endpoint.hpp"

namespace shmsim {

class ReplayBuffers {
 public:
  static constexpr std::size_t max_bytes = 256 * gib;

  explicit ReplayBuffers(Endpoint& endpoint) : endpoint_(endpoint) {}
  ReplayBuffers(const ReplayBuffers&) = delete;
  ReplayBuffers& operator=(const ReplayBuffers&) = delete;
  ~ReplayBuffers() {
    for (const auto& [number, stretch] : stretches_) endpoint_.deallocate(stretch);
  }

  Bytes at(std::uint64_t address, std::size_t bytes) {
    Bytes& stretch = stretches_[address / max_bytes];
    // Twice as long, for a buffer that begins near its end.
    if (stretch.empty()) stretch = endpoint_.allocate(2 * max_bytes, Content::timing_only);
    return stretch.subspan(address % max_bytes, bytes);
  }

  /// Reads and writes every byte.
  void rewrite(std::uint64_t address, std::size_t bytes) {
    const Bytes buffer = at(address, bytes);
    endpoint_.combine(buffer.data(), buffer, buffer, Type::int8, Operator::max);
  }

 private:
  Endpoint& endpoint_;
  std::map<std::uint64_t, Bytes> stretches_;
};

}  // namespace shmsim
