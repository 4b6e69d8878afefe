// The timing loop of every benchmark. It needs nothing else of ours, so that the MPI program that
// we are compared with uses it too.
#pragma once

namespace shmsim {

/// One rank's part in a benchmark.
template <class W>
concept Timeable = requires(W work) {
  work.now() - work.now();
  work.call();
  work.between_calls();  // Untimed: attends to the buffers, then meets the other ranks.
};

/// Times each call alone, while `go_on(calls so far, their total time)`. Returns the total.
template <Timeable Work, class GoOn>
auto time_calls_while(Work& work, GoOn go_on) {
  decltype(work.now() - work.now()) total{};
  for (int done = 0; go_on(done, total); ++done) {
    const auto start = work.now();
    work.call();
    total += work.now() - start;
    work.between_calls();
  }
  return total;
}

template <Timeable Work>
auto time_calls(Work& work, int calls) {
  return time_calls_while(work, [calls](int done, auto /*total*/) { return done < calls; });
}

}  // namespace shmsim
