// One description of an MPI call, which can be made through any language binding.
#pragma once

#include <string>
#include <vector>

#include <mpi.h>

namespace random_calls {

enum class Binding { c, c_large, mpif_h, mpi, mpi_f08, mpi_f08_large };

// clang-format off
enum class Function {
  barrier, bcast, gather, gatherv, scatter, scatterv, allgather, allgatherv, alltoall, alltoallv,
  alltoallw, reduce, allreduce, reduce_scatter, reduce_scatter_block, scan, exscan,
  ibarrier, ibcast, igather, iscatter, iallgather, ialltoallv, ireduce, iallreduce,
  isend, irecv, recv, wait, comm_dup, comm_split, comm_free, init, finalize,
};
// clang-format on

std::string name_of(Binding binding);
/// The function's name, without the "MPI_".
std::string name_of(Function function);
/// The bindings that this library has.
std::vector<Binding> all_bindings();
/// The blocking collectives.
std::vector<Function> all_collectives();

/// The arguments that describe a send or a receive buffer. Each function takes some of them.
struct BufferArguments {
  void* address = nullptr;  // Or C's MPI_IN_PLACE.
  bool bottom = false;      // MPI_BOTTOM replaces the address.
  int count = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  std::vector<int> counts;  // In C, an empty array is passed as a null pointer.
  std::vector<int> displacements;
  std::vector<MPI_Datatype> types;
  std::string description;  // Of the types.
};

/// A function with one buffer, count or type takes that of `receive`, except for MPI_Isend.
struct Call {
  Function function = Function::barrier;
  MPI_Comm comm = MPI_COMM_NULL;
  BufferArguments send;
  BufferArguments receive;
  MPI_Op op = MPI_OP_NULL;
  int root = 0;  // Also a message's peer, and a split's colour.
  int tag = 0;   // Also a split's key.
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm new_comm = MPI_COMM_NULL;
  bool avoids_fortran = false;
  std::string description;  // Of the communicator and the operation.

  /// The arrays as the binding takes them. They must outlive a non-blocking call.
  struct Converted {
    std::vector<int> counts;
    std::vector<int> displacements;
    std::vector<MPI_Count> large_counts;
    std::vector<MPI_Aint> large_displacements;
    std::vector<MPI_Fint> types;
  };
  Converted converted_send;
  Converted converted_receive;
};

/// Returns MPI's error code.
int invoke(Call& call, Binding binding);

std::string describe(const Call& call);

}  // namespace random_calls
