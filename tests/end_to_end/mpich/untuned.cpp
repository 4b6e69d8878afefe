// An MPI program that makes calls which no tuned rule may take, or which none covers. MPICH aborts
// if its selection file has no suitable algorithm for a call.
#include <algorithm>
#include <utility>
#include <vector>

#include <mpi.h>

namespace {

constexpr int count = 1024;

// Associative, and not commutative. The signature is MPI's.
// NOLINTNEXTLINE(readability-non-const-parameter)
void keep_left(void* left, void* right, int* length, MPI_Datatype* /*type*/) {
  std::copy_n(static_cast<int*>(left), *length, static_cast<int*>(right));
}

bool calls_are_right(MPI_Comm world, int rank, int ranks) {
  const std::vector<int> in(count * ranks, rank + 1);
  std::vector<int> out(in.size());
  MPI_Op ordered = MPI_OP_NULL;
  MPI_Op_create(keep_left, /*commute=*/0, &ordered);
  bool right = true;
  const auto expect = [&](int value) { right = right && std::exchange(out[0], 0) == value; };

  MPI_Allreduce(in.data(), out.data(), count, MPI_INT, ordered, world);
  expect(1);
  MPI_Reduce_scatter_block(in.data(), out.data(), count, MPI_INT, ordered, world);
  expect(1);
  MPI_Reduce_scatter(in.data(), out.data(), std::vector(ranks, count).data(), MPI_INT, ordered,
                     world);
  expect(1);
  out = in;
  MPI_Alltoall(MPI_IN_PLACE, 0, MPI_INT, out.data(), count, MPI_INT, world);
  expect(1);
  MPI_Exscan(in.data(), out.data(), 1, MPI_INT, MPI_MIN, world);
  if (rank > 0) expect(1);

  const auto finish = [&](auto start, auto... arguments) {
    MPI_Request request = MPI_REQUEST_NULL;
    start(arguments..., &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  };
  finish(MPI_Ibarrier, world);
  finish(MPI_Iallreduce, in.data(), out.data(), count, MPI_INT, MPI_MAX, world);
  expect(ranks);
  finish(MPI_Iallgather, in.data(), count, MPI_INT, out.data(), count, MPI_INT, world);
  expect(1);
  finish(MPI_Ialltoall, in.data(), count, MPI_INT, out.data(), count, MPI_INT, world);
  expect(1);
  finish(MPI_Iscan, in.data(), out.data(), count, MPI_INT, MPI_MAX, world);
  expect(rank + 1);
  finish(MPI_Ireduce, in.data(), out.data(), count, MPI_INT, MPI_MAX, 0, world);
  finish(MPI_Ibcast, out.data(), count, MPI_INT, 0, world);
  expect(ranks);

  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm across = MPI_COMM_NULL;
  MPI_Comm_split(world, rank % 2, rank, &half);
  MPI_Intercomm_create(half, 0, world, 1 - rank % 2, 0, &across);
  MPI_Allreduce(in.data(), out.data(), 1, MPI_INT, MPI_MIN, across);
  expect(2 - rank % 2);
  MPI_Barrier(across);
  return right;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const bool right = calls_are_right(MPI_COMM_WORLD, rank, ranks);
  MPI_Finalize();
  return right ? 0 : 1;
}
