// The communicators on which calls are drawn. They are made and freed as the program runs.
#pragma once

#include "step.hpp"

namespace random_calls {

/// All ranks pass the same `random`.
class Communicators {
 public:
  Communicators(int world_rank, int world_size);

  const Communicator& world() const { return slots_.front(); }
  /// Its handle is null on the ranks that a split has left out.
  const Communicator& draw(Random random) const;

  /// Frees one communicator, and makes another, which is likely to get the same handle.
  const Communicator& replace_one(Step& step, Random random);
  void free_all(Step& step, Random random);

 private:
  /// MPI_COMM_WORLD, MPI_COMM_SELF, and those that are replaced.
  std::array<Communicator, 5> slots_;
};

/// Has MPI_Finalize run a collective, from a delete callback of MPI_COMM_SELF. The step and the
/// communicator must last until then.
void run_collective_in_finalize(Step& step, const Communicator& comm, Random random);

}  // namespace random_calls
