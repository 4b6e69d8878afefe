#include "shmsim/native/waiter.hpp"

#include <sched.h>

namespace shmsim::native {
namespace {

/// Leaves the core's execution units to its other hardware thread for a moment.
void pause_core() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

}  // namespace

void Waiter::rest() {
  if (idle_) idle_();
  if (crowded()) {
    sched_yield();
  } else {
    pause_core();
  }
}

}  // namespace shmsim::native
