// An MPI program that shows the tree of an allreduce. For each size, it writes a line `BYTES>PEER`
// to the file $SENT.RANK whenever the rank combines a vector that started at that peer.
//
//   mpich_operands SIZE...
#include <cstdlib>
#include <fstream>
#include <span>
#include <vector>

#include <fmt/core.h>
#include <mpi.h>

#include "shmsim/base/text.hpp"

namespace {

std::ofstream combined;

// Leaves the result as it is, so a vector keeps the rank at which it started. The signature is
// MPI's.
// NOLINTNEXTLINE(readability-non-const-parameter)
void note_operand(void* operand, void* /*result*/, int* length, MPI_Datatype* /*type*/) {
  combined << *length * sizeof(int) << '>' << *static_cast<int*>(operand) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  combined.open(fmt::format("{}.{}", std::getenv("SENT"), rank));
  MPI_Op noting = MPI_OP_NULL;
  MPI_Op_create(note_operand, /*commute=*/1, &noting);
  for (const char* size : std::span(argv, argc).subspan(1)) {
    std::vector<int> values(shmsim::parse_size(size) / sizeof(int), rank);
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT, noting,
                  MPI_COMM_WORLD);
  }
  MPI_Finalize();
}
