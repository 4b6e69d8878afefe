#include "shmsim/sim/kernel/scheduler.hpp"

#include <cassert>
#include <span>

#include <fmt/ranges.h>

#include "shmsim/algorithms/transport.hpp"
#include "shmsim/base/errors.hpp"

namespace shmsim::sim {

Scheduler::Scheduler(int ranks, std::function<void(int)> body, std::function<void()> service)
    : ranks_(ranks),
      body_(std::move(body)),
      service_(std::move(service)),
      alive_(ranks + (service_ ? 1 : 0)),
      events_(fiber_count()),
      never_(events_.never()),
      fibers_(fiber_count(), [this](int fiber) { return run_fiber(fiber); }) {
  for (int fiber = 0; fiber < fiber_count(); ++fiber) events_.set(fiber, Instant{});
}

int Scheduler::run_fiber(int fiber) {
  const bool is_rank = fiber != service_fiber();
  alive_[fiber] = true;
  try {
    is_rank ? body_(fiber) : service_();
  } catch (const Deadlocked& stalled) {
    if (is_rank) {
      stalls_.push_back(fmt::format("  rank {} waits for {}", fiber, stalled.waiting_for));
    }
  } catch (...) {
    if (!failure_) failure_ = std::current_exception();
    unwinding_ = true;
  }
  alive_[fiber] = false;
  events_.set(fiber, never_);
  return next_fiber();
}

Instant Scheduler::sleep_until(int rank, Instant due) {
  if (due > never_) refuse_time();
  assert(unwinding_ || due >= events_.due(rank));  // Time never runs backwards.
  events_.set(rank, due);
  if (const int next = next_fiber(); next != rank) fibers_.switch_to(next);
  if (unwinding_) unwind();
  return events_.due(rank);
}

[[gnu::noinline]] void Scheduler::unwind() {
  throw Deadlocked{"another rank"};
}

[[gnu::noinline]] void Scheduler::refuse_time() const {
  throw RunError("a simulation of {} ranks can last {:.0f} s of simulated time", ranks_,
                 in_microseconds(never_.time_since_epoch()) / 1e6);
}

void Scheduler::run() {
  fibers_.switch_to(next_fiber());

  // Any remaining fiber is blocked for good. Unwinding it frees its resources, and reveals what it
  // was waiting for.
  unwinding_ = true;
  for (int fiber = 0; fiber < fiber_count(); ++fiber) {
    while (alive_[fiber]) fibers_.switch_to(fiber);
  }
  if (failure_) std::rethrow_exception(failure_);
  if (!stalls_.empty()) {
    constexpr std::size_t most_listed = 128;
    const auto listed = std::span(stalls_).first(std::min(stalls_.size(), most_listed));
    throw RunError("deadlock: {} of {} ranks can never finish\n{}{}", stalls_.size(), ranks_,
                   fmt::join(listed, "\n"), listed.size() < stalls_.size() ? "\n  ..." : "");
  }
}

}  // namespace shmsim::sim
