// The timing loop of every benchmark. The MPI programs that shmsim is compared with use it too, so
// it must not depend on the rest of shmsim.
#pragma once

#include <cstddef>

namespace shmsim {

/// One rank's part in a benchmark.
template <class W>
concept Timeable = requires(W work) {
  work.now() - work.now();
  work.call();
  work.between_calls();  // Untimed: prepares the buffers, then synchronises the ranks.
};

/// Times calls one by one while `go_on(calls so far)` holds, and passes each time to `report`.
template <Timeable Work, class GoOn, class Report>
void time_calls_while(Work& work, GoOn go_on, Report report) {
  for (int done = 0; go_on(done); ++done) {
    const auto start = work.now();
    work.call();
    report(work.now() - start);
    work.between_calls();
  }
}

/// Returns the total time.
template <Timeable Work>
auto time_calls(Work& work, int calls) {
  decltype(work.now() - work.now()) total{};
  time_calls_while(
      work, [calls](int done) { return done < calls; }, [&](auto time) { total += time; });
  return total;
}

/// How many one-sided transfers are timed as one call. Short ones are too fast to time singly.
constexpr int transfers_per_call(std::size_t bytes) {
  return bytes <= 8192 ? 16 : 1;
}

}  // namespace shmsim
