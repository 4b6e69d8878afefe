// The event kernel: runs blocking code on fibers, always the one whose time is earliest.
#pragma once

#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "shmsim/sim/kernel/calendar.hpp"
#include "shmsim/sim/kernel/fibers.hpp"

namespace shmsim::sim {

class Kernel {
 public:
  /// A `service`, such as the network, gets a fiber after those of the ranks, and need not end.
  Kernel(int ranks, std::function<void(int rank)> body, std::function<void()> service = {});

  int service_fiber() const { return ranks_; }

  /// Runs all ranks to their end. Passes on the first exception of any, and reports a deadlock as a
  /// RunError that says who waits for what.
  void run();

  /// For a sleep that only `hasten` ends.
  Instant never() const { return never_; }

  /// Suspends the running rank until `due`, or an earlier time that `hasten` names, and until
  /// every rank that is due before has had its turn. Returns that time.
  Instant sleep_until(int rank, Instant due);

  /// Returns whether that is earlier than the rank was due.
  bool hasten(int rank, Instant due) {
    if (due >= calendar_.due(rank)) return false;
    calendar_.set(rank, due);
    return true;
  }

  /// For an event that would come after `never`.
  [[noreturn]] void refuse_time() const;

 private:
  int next_fiber() const {
    return calendar_.first_due() == never_ || unwinding_ ? Fibers::outside : calendar_.first();
  }
  int fiber_count() const { return static_cast<int>(alive_.size()); }
  int live(int fiber);
  [[noreturn]] static void unwind();

  int ranks_;
  std::function<void(int)> body_;
  std::function<void()> service_;
  std::vector<bool> alive_;  // Of each fiber.
  Calendar calendar_;
  Instant never_;
  Fibers fibers_;
  bool unwinding_ = false;
  std::exception_ptr failure_;
  std::vector<std::string> stalls_;
};

}  // namespace shmsim::sim
