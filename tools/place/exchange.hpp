// Turns a communication matrix into a call that can be simulated. All ranks post their receives,
// start their sends, and wait for both.
#pragma once

#include "shmsim/tools/place/traffic.hpp"

namespace shmsim {

class MatrixExchange {
 public:
  /// Throws InputError if no rank sends to another.
  explicit MatrixExchange(const TrafficMatrix& traffic);
  MatrixExchange(const MatrixExchange&) = delete;
  MatrixExchange& operator=(const MatrixExchange&) = delete;

  int ranks() const { return static_cast<int>(bytes_.size()); }
  std::size_t largest_bytes() const { return largest_bytes_; }
  /// The factor by which the matrix was scaled down. The matrix of a whole run holds totals, which
  /// are too large for single messages.
  double divisor() const { return divisor_; }

  /// The exchange as an alltoall algorithm, for blocks of `largest_bytes`. The result is valid only
  /// while this object lives.
  Choice choice() const { return {&algorithm_, {}}; }

 private:
  std::vector<std::vector<std::size_t>> bytes_;
  std::size_t largest_bytes_ = 0;
  double divisor_ = 1;
  Algorithm algorithm_;
};

}  // namespace shmsim
