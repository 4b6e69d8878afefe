// The scheduler of the event kernel. It runs blocking code on fibers, and always resumes the fiber
// that is due first.
#pragma once

#include <cassert>
#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "shmsim/sim/kernel/event_queue.hpp"
#include "shmsim/sim/kernel/fibers.hpp"

namespace shmsim::sim {

class Scheduler {
 public:
  /// A `service`, such as the network, gets one more fiber, numbered after those of the ranks. It
  /// need not return.
  Scheduler(int ranks, std::function<void(int rank)> body, std::function<void()> service = {});

  int service_fiber() const { return ranks_; }

  /// Runs all ranks to their end. Rethrows the first exception of any rank. Reports a deadlock as a
  /// RunError that says what each rank waits for.
  void run();

  /// The due time for a sleep that only `wake_earlier` can end.
  Instant never() const { return never_; }

  /// Suspends the running rank until `due`, or until an earlier time given to `wake_earlier`. Every
  /// rank that is due earlier runs first. Returns the time at which the rank wakes.
  Instant sleep_until(int rank, Instant due);

  /// Brings a rank's wake-up forward to `due`. Returns false, and changes nothing, if the rank was
  /// already due by then.
  bool wake_earlier(int rank, Instant due) {
    if (due >= events_.due(rank)) return false;
    assert(due >= events_.first_due());  // No rank wakes before the running one did.
    events_.set(rank, due);
    return true;
  }

  /// Throws the RunError for an event that would come after `never`.
  [[noreturn]] void refuse_time() const;

 private:
  int next_fiber() const {
    return events_.first_due() == never_ || unwinding_ ? Fibers::outside : events_.first();
  }
  int fiber_count() const { return static_cast<int>(alive_.size()); }
  int run_fiber(int fiber);
  [[noreturn]] static void unwind();

  int ranks_;
  std::function<void(int)> body_;
  std::function<void()> service_;
  std::vector<bool> alive_;  // Indexed by fiber.
  EventQueue events_;
  Instant never_;
  Fibers fibers_;
  bool unwinding_ = false;
  std::exception_ptr failure_;
  std::vector<std::string> stalls_;
};

}  // namespace shmsim::sim
