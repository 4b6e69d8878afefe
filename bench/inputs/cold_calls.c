/* Times calls between two ranks, after work that has evicted more and more of the caches. */
#define _GNU_SOURCE
#include <mpi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { trials = 201, line_bytes = 64, most_work_bytes = 64 << 20 };

static int rank;
static long value, result;
static long peer[2]; /* Its process, and the address of its `value`. */

static void exchange(void) {
  MPI_Request request;
  MPI_Irecv(&result, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, &request);
  MPI_Send(&value, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void allreduce(void) {
  MPI_Allreduce(&value, &result, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
}

static void cma(void) {
  const struct iovec to = {&result, sizeof result}, from = {(void*)peer[1], sizeof value};
  if (process_vm_readv(peer[0], &to, 1, &from, 1, 0) < 0) MPI_Abort(MPI_COMM_WORLD, 1);
}

/* A barrier that leaves the library's code cold. */
static void meet(atomic_long* arrivals) {
  const long wanted = atomic_fetch_add(arrivals, 1) / 2 * 2 + 2;
  while (atomic_load(arrivals) < wanted) continue;
}

static int ascending(const void* left, const void* right) {
  return (*(const double*)left > *(const double*)right) -
         (*(const double*)left < *(const double*)right);
}

static double median_ns(void (*call)(void), volatile char* data, long bytes,
                        atomic_long* arrivals) {
  double seconds[trials];
  for (int trial = 0; trial < trials; ++trial) {
    for (long at = 0; at < bytes; at += line_bytes) ++data[at];
    MPI_Wtime();
    meet(arrivals);
    const double start = MPI_Wtime();
    call();
    seconds[trial] = MPI_Wtime() - start;
  }
  qsort(seconds, trials, sizeof *seconds, ascending);
  return 1e9 * seconds[trials / 2];
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const long own[2] = {getpid(), (long)&value};
  MPI_Sendrecv(own, 2, MPI_LONG, 1 - rank, 0, peer, 2, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);

  MPI_Win window;
  MPI_Aint size;
  int unit;
  atomic_long* arrivals;
  MPI_Win_allocate_shared(line_bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &arrivals, &window);
  atomic_store(arrivals, 0);
  MPI_Win_shared_query(window, 0, &size, &unit, &arrivals);
  MPI_Barrier(MPI_COMM_WORLD);

  char* data = memset(malloc(most_work_bytes), 1, most_work_bytes);
  const long work_kib[] = {0, 2 << 10, 4 << 10, 8 << 10, most_work_bytes >> 10};
  void (*const calls[])(void) = {exchange, allreduce, cma};
  if (rank == 0) puts("work_kib  exchange_ns allreduce_ns       cma_ns");
  for (size_t row = 0; row < sizeof work_kib / sizeof *work_kib; ++row) {
    double ns[3];
    for (int call = 0; call < 3; ++call) {
      ns[call] = median_ns(calls[call], data, work_kib[row] << 10, arrivals);
    }
    if (rank == 0) printf("%8ld %12.0f %12.0f %12.0f\n", work_kib[row], ns[0], ns[1], ns[2]);
  }
  MPI_Win_free(&window);
  MPI_Finalize();
  return 0;
}
