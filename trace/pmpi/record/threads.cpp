#include "threads.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <functional>
#include <memory>

#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "recorder.hpp"
#include "shmsim/trace/recording/cpu_timer.hpp"

namespace shmsim::pmpi {
namespace {

using recording::Nanoseconds;

// A thread is busy if its CPU time is at least `least_share` of the busiest thread's, and at least
// `least_work`. The helper threads of runtimes stay below both.
constexpr double least_share = 0.005;
constexpr Nanoseconds least_work = std::chrono::milliseconds(1);
// MPI's own threads do more for more ranks. One of them needs a core only if it spins for progress.
constexpr double least_library_share = 0.5;
constexpr Nanoseconds least_library_work = std::chrono::milliseconds(50);

/// It is lock-free, because a forked child could inherit a lock that is held.
class ThreadSlot {
 public:
  bool try_take() { return !taken_.exchange(true); }

  /// Called by the thread itself.
  void occupy() {
    clockid_t clock{};
    pthread_getcpuclockid(pthread_self(), &clock);
    clock_ = clock;
  }

  void release() {
    used_ns_ += cpu_time(clock_.exchange(no_clock)).count();
    taken_ = false;
  }

  Nanoseconds used() const { return Nanoseconds(used_ns_) + cpu_time(clock_); }
  bool is_busy(Nanoseconds busiest) const {
    return used() >= (is_of_library ? least_library_work : least_work) &&
           used() >= (is_of_library ? least_library_share : least_share) * busiest;
  }
  void reset() { used_ns_ -= used().count(); }

  std::atomic<bool> is_of_library = false;

 private:
  /// Marks a slot without a thread. The wall clock's id is never that of a thread's CPU clock.
  static constexpr clockid_t no_clock = CLOCK_REALTIME;

  static Nanoseconds cpu_time(clockid_t clock) {
    return clock != no_clock ? recording::read_clock(clock) : Nanoseconds{};
  }

  std::atomic<bool> taken_ = false;
  std::atomic<clockid_t> clock_ = no_clock;
  std::atomic<std::int64_t> used_ns_ = 0;
};

/// This is `constinit` because other libraries start threads before this one's constructors run.
/// The first slot is the main thread's.
constinit std::array<ThreadSlot, 1024> slots;
thread_local ThreadSlot* own_slot = slots.data();
/// The slots from this one on have never held a thread.
constinit std::atomic<std::ptrdiff_t> slots_used = 1;
constinit std::atomic<const ThreadSlot*> counting_slot = nullptr;

void note_main_thread() {
  // glibc has gettid() only from 2.30 on.
  if (syscall(SYS_gettid) == getpid()) slots.front().occupy();
}

struct ThreadStart {
  void* (*routine)(void*);
  void* argument;
  ThreadSlot& slot;
};

void* run_in_slot(void* start) {
  const auto [routine, argument, slot] =
      *std::unique_ptr<ThreadStart>(static_cast<ThreadStart*>(start));
  own_slot = &slot;
  slot.occupy();
  // pthread_exit and cancellation unwind the stack, so they also release the slot.
  const std::unique_ptr<ThreadSlot, decltype([](ThreadSlot* held) { held->release(); })> occupied(
      &slot);
  return routine(argument);
}

}  // namespace

void start_counting_threads() {
  note_main_thread();
  for (ThreadSlot& slot : slots) slot.reset();
  counting_slot = own_slot;
}

void read_other_threads(std::vector<Nanoseconds>& times) {
  times.clear();
  for (const ThreadSlot& slot : std::span(slots).first(slots_used)) {
    if (&slot != counting_slot && !slot.is_of_library) times.push_back(slot.used());
  }
}

std::uint64_t count_busy_threads(Nanoseconds computed) {
  // For this thread, compare only the time outside MPI, since spinning inside MPI is not work.
  Nanoseconds busiest = computed;
  for (const ThreadSlot& slot : slots) {
    if (&slot != own_slot) busiest = std::max(busiest, slot.used());
  }
  const auto is_busy = [&](const ThreadSlot& slot) { return slot.is_busy(busiest); };
  return std::max<std::uint64_t>(std::ranges::count_if(slots, is_busy), 1);
}

extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                              void* (*routine)(void*), void* argument) noexcept {
  static auto* const real =
      reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  note_main_thread();
  ThreadSlot* const slot =
      std::find_if(slots.begin() + 1, slots.end(), std::mem_fn(&ThreadSlot::try_take));
  if (slot == slots.end()) return real(thread, attributes, routine, argument);
  for (std::ptrdiff_t used = slots_used; used <= slot - slots.data();) {
    slots_used.compare_exchange_weak(used, slot - slots.data() + 1);
  }
  slot->is_of_library = Recorder::inside_library;
  auto* const start = new (std::nothrow) ThreadStart{routine, argument, *slot};
  const int error = start != nullptr ? real(thread, attributes, run_in_slot, start) : EAGAIN;
  if (error != 0) {
    delete start;
    slot->release();
  }
  return error;
}

}  // namespace shmsim::pmpi
