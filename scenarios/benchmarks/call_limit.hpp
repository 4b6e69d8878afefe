// One for all ranks of a simulation, which thereby stop after the same call without a message.
#pragma once

#include <algorithm>

namespace shmsim {

class CallLimit {
 public:
  explicit CallLimit(int most) : limit_(most) {}

  /// Whether no rank has yet gone on from that many calls.
  bool is_first_after(int done) const { return done == begun_; }

  /// All ranks still make the calls that some rank has begun.
  void close() { limit_ = begun_; }

  /// Each rank asks before each call.
  bool admits(int done) {
    if (done >= limit_) return false;
    begun_ = std::max(begun_, done + 1);
    return true;
  }

 private:
  int limit_;
  int begun_ = 0;
};

}  // namespace shmsim
