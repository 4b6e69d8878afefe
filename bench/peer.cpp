// shmsim's collective benchmarks as a program for SMPI, with the same timing loop and method:
//
//   peer OP reused BYTES:WARM_UP:ITERATIONS...
//
// prints CSV, with a row for each size.
#include "peer.hpp"

#include <algorithm>
#include <functional>
#include <string_view>

namespace {

using namespace shmsim::peer;

int input_blocks(std::string_view op) {
  if (op == "bcast") return 0;
  return op == "alltoall" ? world(MPI_Comm_size) : 1;
}

int output_blocks(std::string_view op) {
  return op == "alltoall" || op == "allgather" ? world(MPI_Comm_size) : 1;
}

/// Returns at least 1, since neither allocator accepts 0.
std::size_t buffer_bytes(std::size_t block_bytes, int blocks) {
  return std::max<std::size_t>(block_bytes * blocks, 1);
}

class BenchmarkRank {
 public:
  BenchmarkRank(std::string_view op, int bytes)
      : in_(allocate(buffer_bytes(bytes, input_blocks(op)))),
        out_(allocate(buffer_bytes(bytes, output_blocks(op)))),
        call_(call_of(op, bytes)),
        separated_(op != "barrier") {
    MPI_Barrier(MPI_COMM_WORLD);
  }
  BenchmarkRank(const BenchmarkRank&) = delete;
  BenchmarkRank& operator=(const BenchmarkRank&) = delete;
  ~BenchmarkRank() {
    deallocate(in_);
    deallocate(out_);
  }

  static double now() { return now_us(); }
  static int operations_of_rank_0() { return 0; }
  void call() const { call_(); }
  void between_calls() const {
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
    if (op == "allreduce") return [=] { MPI_Allreduce(in, out, floats, MPI_FLOAT, MPI_SUM, all); };
    if (op == "allgather")
      return [=] { MPI_Allgather(in, bytes, MPI_CHAR, out, bytes, MPI_CHAR, all); };
    if (op == "alltoall")
      return [=] { MPI_Alltoall(in, bytes, MPI_CHAR, out, bytes, MPI_CHAR, all); };
    MPI_Abort(all, 2);
    return {};
  }

  std::span<char> in_;
  std::span<char> out_;
  std::function<void()> call_;
  bool separated_;
};

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  measure_all(std::span(argv, argc), [&](int bytes) { return BenchmarkRank(argv[1], bytes); });
  MPI_Finalize();
  return 0;
}
