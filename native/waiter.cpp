#include "shmsim/native/waiter.hpp"

#include <thread>

namespace shmsim::native {

// If only ranks share the core, yielding is the quickest way to take turns. But a busy process
// outside the job gets a whole time slice from each yield, whereas a rank that wakes from sleep
// preempts it. So after a slow yield, the rank sleeps instead for a while.
void Waiter::yield(bool is_new_wait) {
  using namespace std::chrono_literals;
  if (idle_) idle_(is_new_wait);
  if (!oversubscribed_) return;
  const auto start = std::chrono::steady_clock::now();
  if (start < sleep_rather_than_yield_until_) {
    std::this_thread::sleep_for(1us);  // The kernel's timer slack makes this about 50 us.
    return;
  }
  std::this_thread::yield();
  if (std::chrono::steady_clock::now() - start > 1ms) sleep_rather_than_yield_until_ = start + 30ms;
}

}  // namespace shmsim::native
