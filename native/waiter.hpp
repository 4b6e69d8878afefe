// How a rank waits for a word in shared memory to change.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <utility>

#include "shmsim/algorithms/transport/memory.hpp"

namespace shmsim::native {

inline std::atomic_ref<std::uint64_t> atomic(const Word* word) {
  // Before C++26, even a load needs a reference to a mutable object.
  return std::atomic_ref(const_cast<Word*>(word)->bits);
}

/// Keeps a spin from flooding the line with loads, which delays the store that it waits for.
inline void pause_core() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

class Waiter {
 public:
  Waiter(bool oversubscribed, std::function<void(bool)> idle)
      : oversubscribed_(oversubscribed), idle_(std::move(idle)) {}

  bool oversubscribed() const { return oversubscribed_; }

  /// Calls `attempt` until its result converts to true, and returns that result.
  template <class Attempt>
  auto until(Attempt attempt) {
    for (unsigned spins = 1;; ++spins) {
      if (auto result = attempt()) return result;
      if (oversubscribed_ || spins % spins_between_yields == 0) {
        yield(/*is_new_wait=*/spins == (oversubscribed_ ? 1 : spins_between_yields));
      }
      pause_core();
    }
  }

  /// Calls the idle hook, and gives up the core if another rank may need it.
  void yield(bool is_new_wait);

 private:
  static constexpr unsigned spins_between_yields = 256;

  bool oversubscribed_;
  std::function<void(bool)> idle_;
  std::chrono::steady_clock::time_point sleep_rather_than_yield_until_;
};

}  // namespace shmsim::native
