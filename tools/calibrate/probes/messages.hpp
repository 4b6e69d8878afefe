// The probes of our message layer. Each returns nanoseconds, or 0 on a rank that keeps no time.
#pragma once

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/tools/calibrate/probes/probe.hpp"

namespace shmsim {

double time_step(Comm& comm, MessageProbe step, int trials);

/// As the benchmark does, but a median, which an interrupt does not move.
double time_benchmark(Comm& comm, const Benchmark& benchmark, int trials, Content content);

}  // namespace shmsim
