#include "shmsim/scenarios/benchmarks/workload.hpp"

namespace shmsim {

Workload::Workload(Comm& comm, const Benchmark& benchmark, Content content, std::size_t cache_bytes)
    : comm_(comm),
      endpoint_(comm.endpoint()),
      exercise_(family_of(benchmark.op).prepare(comm, benchmark, content, cache_bytes)),
      needs_barrier_(benchmark.method == Method::osu &&
                     !family_of(benchmark.op).keeps_in_step(benchmark)) {
  comm_.barrier();
  endpoint_.traffic = {};
}

void Workload::between_calls() {
  traffic_ = endpoint_.traffic;
  exercise_->tidy();
  if (needs_barrier_) comm_.barrier();
  endpoint_.traffic = {};
}

}  // namespace shmsim
