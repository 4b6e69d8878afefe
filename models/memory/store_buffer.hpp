// The stores that one core has issued but that are not visible yet.
//
// Their misses overlap, but they complete in order. A library's own code stores all the time, if
// only to its stack, and those stores wait behind a miss too. So they soon fill the buffer, and the
// core stalls.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "shmsim/base/units.hpp"

namespace shmsim {

class StoreBuffer {
 public:
  /// The core can run a library's code for `window` behind a miss, or for any time if that is 0.
  explicit StoreBuffer(Duration window)
      : window_(window > Duration{} ? window : Duration::max() / 2) {}

  Instant drained_at() const { return drained_at_; }

  /// Adds a store miss. Returns the time at which the buffer had room for it.
  Instant post_miss(Instant done) {
    drained_at_ = std::max(drained_at_, done);
    room_ = window_;
    return std::exchange(misses_[posted_++ % misses_.size()], drained_at_);
  }

  /// Adds the stores of code that runs for `time`. Returns when that code would have to start in
  /// order to run without a stall.
  Instant post_code(Duration time) {
    const Duration room = std::exchange(room_, std::max(room_ - time, Duration{}));
    return time > room ? drained_at_ - room : Instant{};
  }

 private:
  Duration window_;
  Duration room_{};
  Instant drained_at_;
  std::size_t posted_ = 0;
  // A real buffer has about fifty entries, which cover about eight lines.
  std::array<Instant, 8> misses_{};
};

}  // namespace shmsim
