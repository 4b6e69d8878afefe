// Our benchmarks as an ordinary MPI program, with the same timing loop and method:
//
//   peer OP reused|rewritten BYTES:WARM_UP:ITERATIONS...
//
// prints CSV, with a row for each size.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include <mpi.h>
#include <sys/mman.h>

#include "../native/bounce.hpp"
#include "../scenarios/timing.hpp"

namespace {

#ifdef SMPI_H
// SMPI's fastest mode: it copies nothing between buffers of this kind.
std::span<char> allocate(std::size_t bytes) {
  return {static_cast<char*>(SMPI_SHARED_MALLOC(bytes)), bytes};
}
void deallocate(std::span<char> buffer) {
  SMPI_SHARED_FREE(buffer.data());
}
double now_us() {
  return MPI_Wtime() * 1e6;
}
double bounce_ns() {
  return 0;
}
#else
std::span<char> allocate(std::size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (pages == MAP_FAILED) MPI_Abort(MPI_COMM_WORLD, 1);
  return {static_cast<char*>(pages), bytes};
}
void deallocate(std::span<char> buffer) {
  munmap(buffer.data(), buffer.size());
}
// The clock of our native back end, so that reading it costs both sides the same.
double now_us() {
  static const auto start = std::chrono::steady_clock::now();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}
double bounce_ns() {
  using shmsim::native::Bounce;
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::size_t room = sizeof(Bounce) + alignof(Bounce);
  void* memory = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate_shared(static_cast<MPI_Aint>(room), 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                          static_cast<void*>(&memory), &window);
  MPI_Aint bytes = 0;
  int unit = 0;
  MPI_Win_shared_query(window, 0, &bytes, &unit, static_cast<void*>(&memory));
  std::align(alignof(Bounce), sizeof(Bounce), memory, room);
  if (rank == 0) new (memory) Bounce;
  MPI_Barrier(MPI_COMM_WORLD);
  const double ns = static_cast<Bounce*>(memory)->one_way_ns(rank);
  MPI_Win_free(&window);
  return ns;
}
#endif

int world(int (*property)(MPI_Comm, int*)) {
  int value = 0;
  property(MPI_COMM_WORLD, &value);
  return value;
}

/// Reads and writes every byte. The compiler cannot know that nothing changes.
void rewrite(std::span<char> buffer) {
  static volatile char zero = 0;
  const char nothing = zero;
  for (char& byte : buffer) byte = static_cast<char>(byte | nothing);
}

int input_blocks(std::string_view op) {
  if (op == "bcast") return 0;
  return op == "alltoall" ? world(MPI_Comm_size) : 1;
}

int output_blocks(std::string_view op) {
  if (op == "reduce" && world(MPI_Comm_rank) != 0) return 0;
  return op == "alltoall" || op == "allgather" ? world(MPI_Comm_size) : 1;
}

/// Neither allocator takes 0.
std::size_t buffer_bytes(std::size_t block_bytes, int blocks) {
  return std::max<std::size_t>(block_bytes * blocks, 1);
}

class Workload {
 public:
  Workload(std::string_view op, int bytes, bool rewritten)
      : in_(allocate(buffer_bytes(bytes, input_blocks(op)))),
        out_(allocate(buffer_bytes(bytes, output_blocks(op)))),
        call_(call_of(op, bytes)),
        rewritten_(rewritten),
        separated_(op != "barrier" && (op != "pingpong" || rewritten)) {
    MPI_Barrier(MPI_COMM_WORLD);
  }
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  ~Workload() {
    deallocate(in_);
    deallocate(out_);
  }

  static double now() { return now_us(); }
  void call() const { call_(); }
  void between_calls() const {
    if (rewritten_) {
      rewrite(in_);
      rewrite(out_);
    }
    if (separated_) MPI_Barrier(MPI_COMM_WORLD);
  }

 private:
  std::function<void()> call_of(std::string_view op, int bytes) const {
    char* in = in_.data();
    char* out = out_.data();
    const int floats = bytes / static_cast<int>(sizeof(float));
    MPI_Comm all = MPI_COMM_WORLD;
    if (op == "barrier") return [=] { MPI_Barrier(all); };
    if (op == "bcast") return [=] { MPI_Bcast(out, bytes, MPI_CHAR, 0, all); };
    if (op == "reduce") return [=] { MPI_Reduce(in, out, floats, MPI_FLOAT, MPI_SUM, 0, all); };
    if (op == "allreduce") return [=] { MPI_Allreduce(in, out, floats, MPI_FLOAT, MPI_SUM, all); };
    if (op == "allgather")
      return [=] { MPI_Allgather(in, bytes, MPI_CHAR, out, bytes, MPI_CHAR, all); };
    if (op == "alltoall")
      return [=] { MPI_Alltoall(in, bytes, MPI_CHAR, out, bytes, MPI_CHAR, all); };
    if (op != "pingpong" || world(MPI_Comm_size) != 2) MPI_Abort(all, 2);
    return [=, other = 1 - world(MPI_Comm_rank)] {
      if (other == 1) MPI_Send(in, bytes, MPI_CHAR, other, 0, all);
      MPI_Recv(out, bytes, MPI_CHAR, other, 0, all, MPI_STATUS_IGNORE);
      if (other == 0) MPI_Send(in, bytes, MPI_CHAR, other, 0, all);
    };
  }

  std::span<char> in_;
  std::span<char> out_;
  std::function<void()> call_;
  bool rewritten_;
  bool separated_;
};

void measure(std::string_view op, bool rewritten, const char* counts) {
  int bytes = 0;
  int warm_up = 0;
  int iterations = 0;
  if (std::sscanf(counts, "%d:%d:%d", &bytes, &warm_up, &iterations) != 3) {
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  Workload work(op, bytes, rewritten);
  const double before_ns = bounce_ns();
  shmsim::time_calls(work, warm_up);
  const double own_us = shmsim::time_calls(work, iterations) / iterations;
  const double after_ns = bounce_ns();

  double mean_us = own_us / 2;  // Of a ping-pong, which rank 0 times.
  double max_us = mean_us;
  if (op != "pingpong") {
    MPI_Reduce(&own_us, &mean_us, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    MPI_Reduce(&own_us, &max_us, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    mean_us /= world(MPI_Comm_size);
  }
  if (world(MPI_Comm_rank) == 0) {
    std::printf("%d,%g,%g,%g,%g\n", bytes, mean_us, max_us, before_ns, after_ns);
  }
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (argc < 4) MPI_Abort(MPI_COMM_WORLD, 2);
  if (world(MPI_Comm_rank) == 0) {
    std::puts("bytes,latency_us,max_us,bounce_before_ns,bounce_after_ns");
  }
  for (const char* counts : std::span(argv, argc).subspan(3)) {
    measure(argv[1], std::string_view(argv[2]) == "rewritten", counts);
  }
  MPI_Finalize();
  return 0;
}
