// The probes of shmsim's message layer. Each returns nanoseconds, or 0 on a rank that is not timed.
#pragma once

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/tools/calibrate/probes/probe.hpp"

namespace shmsim {

double time_step(Comm& comm, MessageProbe step, int trials);

/// Times calls as the benchmark does, but takes the median, which is robust to interrupts.
double time_reduction(Comm& comm, ReductionProbe probe, int trials, Content content);
double time_benchmark(Comm& comm, const Benchmark& benchmark, int trials, Content content);

}  // namespace shmsim
