// How a rank passes the time until a word in shared memory changes.
#pragma once

#include <atomic>
#include <functional>
#include <utility>

#include "shmsim/algorithms/memory.hpp"

namespace shmsim::native {

inline std::atomic_ref<std::uint64_t> atomic(const Word* word) {
  // Before C++26, even a load needs a reference to a mutable object.
  return std::atomic_ref(const_cast<Word*>(word)->bits);
}

class Waiter {
 public:
  Waiter(bool crowded, std::function<void()> idle)
      : tight_spins_(crowded ? 0 : 1024), idle_(std::move(idle)) {}

  bool crowded() const { return tight_spins_ == 0; }

  /// Returns the first result of `attempt` that is true.
  template <class Attempt>
  auto until(Attempt attempt) {
    // A pause takes up to 140 cycles, as long as a line takes to arrive: a short wait has none.
    for (int spins_left = tight_spins_;;) {
      if (auto result = attempt()) return result;
      if (spins_left > 0) {
        --spins_left;
      } else {
        rest();
      }
    }
  }

  /// Calls the idle hook, and gives up the core if another rank may need it.
  void rest();

 private:
  int tight_spins_;
  std::function<void()> idle_;
};

}  // namespace shmsim::native
