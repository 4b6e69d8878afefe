// A module that brings MPI with it, as mpi4py does, and finalizes MPI as the process exits.
#include <cstdio>

#include <mpi.h>

extern "C" int run() {
  MPI_Init(nullptr, nullptr);
  int ranks = 1;
  MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  std::printf("%d ranks\n", ranks);
  return 0;
}

namespace {

[[gnu::destructor]] void finalize() {
  MPI_Finalize();
}

}  // namespace
