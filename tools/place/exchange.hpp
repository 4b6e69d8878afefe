// A communication matrix as something to simulate: all ranks post their receives, start their
// sends, and wait for both.
#pragma once

#include "shmsim/tools/place/traffic.hpp"

namespace shmsim {

class Exchange {
 public:
  /// Throws InputError if no rank sends to another.
  explicit Exchange(const TrafficMatrix& traffic);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  int ranks() const { return static_cast<int>(bytes_.size()); }
  std::size_t largest_bytes() const { return largest_bytes_; }
  /// What the matrix was divided by. One of a whole run holds sums, not messages.
  double divisor() const { return divisor_; }

  /// Runs as an alltoall with blocks of `largest_bytes`, for as long as this object lasts.
  Choice choice() const { return {&algorithm_, {}}; }

 private:
  std::vector<std::vector<std::size_t>> bytes_;
  std::size_t largest_bytes_ = 0;
  double divisor_ = 1;
  Algorithm algorithm_;
};

}  // namespace shmsim
