#include "shmsim/sim/kernel.hpp"

#include <fmt/format.h>

#include "shmsim/algorithms/transport.hpp"
#include "shmsim/base/errors.hpp"

namespace shmsim::sim {

Kernel::Kernel(int ranks, std::function<void(int)> body)
    : body_(std::move(body)),
      calendar_(ranks),
      never_(calendar_.never()),
      fibers_(ranks, [this](int rank) { return live(rank); }),
      alive_(ranks) {
  for (int rank = 0; rank < ranks; ++rank) calendar_.set(rank, Instant{});
}

int Kernel::live(int rank) {
  alive_[rank] = true;
  try {
    body_(rank);
  } catch (const Stalled& stalled) {
    stalls_.push_back(fmt::format("  rank {} waits for {}", rank, stalled.waiting_for));
  } catch (...) {
    if (!failure_) failure_ = std::current_exception();
    unwinding_ = true;
  }
  alive_[rank] = false;
  calendar_.set(rank, never_);
  return next_fiber();
}

Instant Kernel::sleep_until(int rank, Instant due) {
  if (due > never_) refuse_time();
  calendar_.set(rank, due);
  if (const int next = next_fiber(); next != rank) fibers_.switch_to(next);
  if (unwinding_) unwind();
  return calendar_.due(rank);
}

void Kernel::unwind() {
  throw Stalled{"another rank"};
}

void Kernel::refuse_time() const {
  throw RunError("a simulation of {} ranks can last {:.0f} s of simulated time", alive_.size(),
                 in_microseconds(never_.time_since_epoch()) / 1e6);
}

void Kernel::run() {
  fibers_.switch_to(next_fiber());

  // Whoever is left can never go on. Unwinding frees what they hold, and tells what they wait for.
  unwinding_ = true;
  const int ranks = static_cast<int>(alive_.size());
  for (int rank = 0; rank < ranks; ++rank) {
    while (alive_[rank]) fibers_.switch_to(rank);
  }
  if (failure_) std::rethrow_exception(failure_);
  if (!stalls_.empty()) {
    throw RunError("deadlock: {} of {} ranks can never finish\n{}", stalls_.size(), ranks,
                   fmt::join(stalls_, "\n"));
  }
}

}  // namespace shmsim::sim
