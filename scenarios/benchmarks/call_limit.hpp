// A limit on the number of calls. All ranks of a simulation share one, so they stop after the same
// call without exchanging messages.
#pragma once

#include <algorithm>

namespace shmsim {

class CallLimit {
 public:
  explicit CallLimit(int most) : limit_(most) {}

  /// Whether no rank has yet begun a call beyond the first `done`.
  bool is_first_after(int done) const { return done == begun_; }

  /// Admits no further calls, except those that some rank has already begun.
  void close() { limit_ = begun_; }

  /// Whether a rank that has made `done` calls may make another. Each rank asks before each call.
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
