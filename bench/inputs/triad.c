/* Sweeps three arrays of as many KiB each as its argument says, with an allreduce after each step.
   It reads and writes 96 MiB in each of 20 steps, whatever the size. */
#include <mpi.h>
#include <stdlib.h>

enum { steps = 20, kib_in_step = 32 << 10 };

int main(int argc, char** argv) {
  const long kib = atol(argv[1]), length = kib * 1024 / sizeof(double);
  double* const values = malloc(3 * length * sizeof(double));
  for (long at = 0; at < 3 * length; ++at) values[at] = 1;
  MPI_Init(&argc, &argv);
  for (int step = 0; step < steps; ++step) {
    for (long sweep = 0; sweep < kib_in_step / kib; ++sweep) {
      for (long at = 0; at < length; ++at) {
        values[at] = values[length + at] + sweep * values[2 * length + at];
      }
    }
    MPI_Allreduce(MPI_IN_PLACE, values, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return 0;
}
