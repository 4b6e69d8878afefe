// Makes each collective call twice, by its MPI name and by its PMPI name, and compares the results.
#include <cstdio>
#include <numeric>
#include <string_view>
#include <vector>

#include <mpi.h>

namespace {

using Ints = std::vector<int>;

int failures = 0;

class Trial {
 public:
  /// Odd ranks describe `count` ints as a derived type with gaps.
  Trial(MPI_Comm comm, int count) : comm_(comm), count_(count) {
    MPI_Comm_rank(comm, &rank_);
    MPI_Comm_size(comm, &size_);
    root_ = size_ - 1;
    if (rank_ % 2 == 1) {
      MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &type_);
      MPI_Type_commit(&type_);
    }
    for (int rank = 0; rank < size_; ++rank) {
      counts_.push_back(count / (rank + 1));
      at_.push_back((size_ - 1 - rank) * count);
    }
    in_.resize(std::size_t{2} * size_ * count + 1);
    std::iota(in_.begin(), in_.end(), 1000 * rank_ - 1500);
  }

  void reductions(const void* in) const {
    for (MPI_Op op : {MPI_SUM, MPI_MIN, MPI_BXOR}) {
      both("allreduce", MPI_Allreduce, PMPI_Allreduce,
           [&](auto call, int* out) { call(in, out, count_, MPI_UNSIGNED, op, comm_); });
      both("scan", MPI_Scan, PMPI_Scan,
           [&](auto call, int* out) { call(in, out, count_, MPI_INT, op, comm_); });
    }
    both("reduce", MPI_Reduce, PMPI_Reduce, [&](auto call, int* out) {
      call(rank_ == 0 ? in : in_.data(), out, count_, MPI_INT, MPI_MAX, 0, comm_);
    });
    // In place, what lies beyond the own block is undefined.
    both("reduce_scatter", MPI_Reduce_scatter, PMPI_Reduce_scatter, [&](auto call, int* out) {
      call(in, out, counts_.data(), MPI_INT, MPI_SUM, comm_);
      std::fill(out + counts_[rank_], out + in_.size(), 0);
    });
    both("reduce_scatter_block", MPI_Reduce_scatter_block, PMPI_Reduce_scatter_block,
         [&](auto call, int* out) {
           call(in, out, count_, MPI_INT, MPI_SUM, comm_);
           std::fill(out + count_, out + in_.size(), 0);
         });
  }

  void rooted(const void* in) const {
    const void* own = rank_ == root_ ? in : in_.data();
    const auto room = [&](int* out) { return own == MPI_IN_PLACE ? MPI_IN_PLACE : out; };
    both("bcast", MPI_Bcast, PMPI_Bcast,
         [&](auto call, int* out) { call(out, count_, type_, root_, comm_); });
    both("gather", MPI_Gather, PMPI_Gather, [&](auto call, int* out) {
      call(own, count_, MPI_INT, out, count_, type_, root_, comm_);
    });
    both("gatherv", MPI_Gatherv, PMPI_Gatherv, [&](auto call, int* out) {
      call(own, counts_[rank_], type_, out, counts_.data(), at_.data(), type_, root_, comm_);
    });
    both("scatter", MPI_Scatter, PMPI_Scatter, [&](auto call, int* out) {
      call(in_.data(), count_, type_, room(out), count_, type_, root_, comm_);
    });
    both("scatterv", MPI_Scatterv, PMPI_Scatterv, [&](auto call, int* out) {
      call(in_.data(), counts_.data(), at_.data(), type_, room(out), counts_[rank_], type_, root_,
           comm_);
    });
  }

  void unrooted(const void* in) const {
    const Ints equal(size_, count_);
    both("allgather", MPI_Allgather, PMPI_Allgather,
         [&](auto call, int* out) { call(in, count_, type_, out, count_, type_, comm_); });
    both("allgatherv", MPI_Allgatherv, PMPI_Allgatherv, [&](auto call, int* out) {
      call(in, counts_[rank_], MPI_INT, out, counts_.data(), at_.data(), type_, comm_);
    });
    both("alltoall", MPI_Alltoall, PMPI_Alltoall,
         [&](auto call, int* out) { call(in, count_, type_, out, count_, type_, comm_); });
    both("alltoallv", MPI_Alltoallv, PMPI_Alltoallv, [&](auto call, int* out) {
      call(in, equal.data(), at_.data(), type_, out, equal.data(), at_.data(), type_, comm_);
    });
  }

  void run() const {
    for (const void* in : std::initializer_list<const void*>{in_.data(), MPI_IN_PLACE}) {
      reductions(in);
      rooted(in);
      unrooted(in);
    }
  }

 private:
  void both(const char* name, auto ours, auto theirs, auto make) const {
    Ints found(in_.rbegin(), in_.rend());
    Ints expected = found;
    make(ours, found.data());
    make(theirs, expected.data());
    if (found == expected) return;
    std::printf("%s of %d differs on rank %d of %d\n", name, count_, rank_, size_);
    ++failures;
  }

  MPI_Comm comm_;
  int count_;
  int rank_ = 0;
  int size_ = 0;
  int root_ = 0;
  MPI_Datatype type_ = MPI_INT;
  Ints counts_;
  Ints at_;
  Ints in_;
};

/// Rank 1 comes to the barrier only once rank 0's library has worked on the send, from inside it.
void pending_send(int rank) {
  Ints data(1'000'000);
  MPI_Datatype strided = MPI_DATATYPE_NULL;
  MPI_Type_vector(500'000, 1, 2, MPI_INT, &strided);
  MPI_Type_commit(&strided);
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0) MPI_Isend(data.data(), 1, strided, 1, 0, MPI_COMM_WORLD, &request);
  if (rank == 1) MPI_Recv(data.data(), 1, strided, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

}  // namespace

int main(int argc, char** argv) {
  const bool threaded = argc > 1 && std::string_view(argv[1]) == "threaded";
  int provided = 0;
  MPI_Init_thread(&argc, &argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (const int count : {0, 3, 20'000}) {
    Trial(MPI_COMM_WORLD, count).run();
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, -rank, &part);
    Trial(part, count).run();
    MPI_Comm_free(&part);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  pending_send(rank);
  MPI_Finalize();
  return failures;
}
