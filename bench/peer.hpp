// The common part of the peers, which are the MPI programs that shmsim is compared with. They use
// shmsim's timing loop and method.
#pragma once

#include <chrono>
#include <cstdio>
#include <memory>
#include <span>

#include <mpi.h>
#include <sys/mman.h>

#include "../native/core_latency.hpp"
#include "../scenarios/benchmarks/timing.hpp"

namespace shmsim::peer {

#ifdef SMPI_H
// SMPI's fastest mode: it copies nothing between buffers of this kind.
inline std::span<char> allocate(std::size_t bytes) {
  return {static_cast<char*>(SMPI_SHARED_MALLOC(bytes)), bytes};
}
inline void deallocate(std::span<char> buffer) {
  SMPI_SHARED_FREE(buffer.data());
}
inline double now_us() {
  return MPI_Wtime() * 1e6;
}
inline double bounce_ns() {
  return 0;
}
#else
inline std::span<char> allocate(std::size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (pages == MAP_FAILED) MPI_Abort(MPI_COMM_WORLD, 1);
  return {static_cast<char*>(pages), bytes};
}
inline void deallocate(std::span<char> buffer) {
  munmap(buffer.data(), buffer.size());
}
// This is the native back end's clock, so that reading it costs both sides the same.
inline double now_us() {
  static const auto start = std::chrono::steady_clock::now();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}
inline double bounce_ns() {
  using shmsim::native::CoreLatency;
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::size_t space = sizeof(CoreLatency) + alignof(CoreLatency);
  void* memory = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate_shared(static_cast<MPI_Aint>(space), 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                          static_cast<void*>(&memory), &window);
  MPI_Aint bytes = 0;
  int unit = 0;
  MPI_Win_shared_query(window, 0, &bytes, &unit, static_cast<void*>(&memory));
  std::align(alignof(CoreLatency), sizeof(CoreLatency), memory, space);
  if (rank == 0) new (memory) CoreLatency;
  MPI_Barrier(MPI_COMM_WORLD);
  const double ns = static_cast<CoreLatency*>(memory)->one_way_ns(rank);
  MPI_Win_free(&window);
  return ns;
}
#endif

inline int world(int (*property)(MPI_Comm, int*)) {
  int value = 0;
  property(MPI_COMM_WORLD, &value);
  return value;
}

/// Prints a row. If `work.operations_of_rank_0()` is not 0, the result is rank 0's time divided by
/// it.
template <class Work>
void measure(Work work, int bytes, int warm_up, int iterations) {
  const double before_ns = bounce_ns();
  time_calls(work, warm_up);
  const double own_us = time_calls(work, iterations) / iterations;
  const double after_ns = bounce_ns();

  double mean_us = 0;
  double max_us = 0;
  if (const int operations = work.operations_of_rank_0(); operations > 0) {
    mean_us = max_us = own_us / operations;
  } else {
    MPI_Reduce(&own_us, &mean_us, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    MPI_Reduce(&own_us, &max_us, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    mean_us /= world(MPI_Comm_size);
  }
  if (world(MPI_Comm_rank) == 0) {
    std::printf("%d,%g,%g,%g,%g\n", bytes, mean_us, max_us, before_ns, after_ns);
  }
}

/// Reads the arguments `PROGRAM WORD WORD BYTES:WARM_UP:ITERATIONS...`, and prints CSV with a row
/// for each `make(bytes)`.
template <class Make>
void measure_all(std::span<char*> arguments, Make make) {
  if (arguments.size() < 4) MPI_Abort(MPI_COMM_WORLD, 2);
  if (world(MPI_Comm_rank) == 0) {
    std::puts("bytes,latency_us,max_us,bounce_before_ns,bounce_after_ns");
  }
  for (const char* counts : arguments.subspan(3)) {
    int bytes = 0;
    int warm_up = 0;
    int iterations = 0;
    if (std::sscanf(counts, "%d:%d:%d", &bytes, &warm_up, &iterations) != 3) {
      MPI_Abort(MPI_COMM_WORLD, 2);
    }
    measure(make(bytes), bytes, warm_up, iterations);
  }
}

}  // namespace shmsim::peer
