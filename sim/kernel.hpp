// The event kernel: runs blocking code on fibers, always the one whose time is earliest.
#pragma once

#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "shmsim/sim/calendar.hpp"
#include "shmsim/sim/fibers.hpp"

namespace shmsim::sim {

class Kernel {
 public:
  Kernel(int ranks, std::function<void(int rank)> body);

  /// Runs all ranks to their end. Passes on the first exception of any, and reports a deadlock as a
  /// RunError that says who waits for what.
  void run();

  /// Suspends the running rank until `due`, or an earlier time that `hasten` names, and until
  /// every rank that is due before has had its turn. Returns that time.
  Instant sleep_until(int rank, Instant due) {
    calendar_.set(rank, due);
    if (const int next = next_fiber(); next != rank) fibers_.switch_to(next);
    if (unwinding_) unwind();
    return calendar_.due(rank);
  }

  /// Returns whether that is earlier than the rank was due.
  bool hasten(int rank, Instant due) {
    if (due >= calendar_.due(rank)) return false;
    calendar_.set(rank, due);
    return true;
  }

 private:
  int next_fiber() const {
    const auto& first = calendar_.first();
    return first.due == never || unwinding_ ? Fibers::outside : first.fiber;
  }
  int live(int rank);
  [[noreturn]] static void unwind();

  std::function<void(int)> body_;
  Calendar calendar_;
  Fibers fibers_;
  std::vector<bool> alive_;
  bool unwinding_ = false;
  std::exception_ptr failure_;
  std::vector<std::string> stalls_;
};

}  // namespace shmsim::sim
