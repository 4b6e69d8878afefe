// Draws legal MPI calls at random, and checks every result against values that it computes itself.
// It knows nothing of shmsim, so it can judge a preloaded library or a file of tuning rules.
//
//   random_calls SEED CALLS [options]     (options.cpp lists them)
//
// A failure prints the seed, the call and its arguments, and exits with status 1. To build it with
// any MPI, in this folder:
//
//   mpicxx -std=c++20 -O1 -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX -c *.cpp
//   mpifort -o random_calls fortran.F90 *.o -lstdc++
//
// Give mpifort -DLARGE_COUNTS if its mpi_f08 has the large-count forms, as MPICH's has.
#include <iostream>

#include "communicators.hpp"
#include "library_bugs.hpp"
#include "transfers.hpp"

namespace random_calls {
namespace {

/// The collective runs while messages are pending, in one of three orders.
void run_among_messages(Step& step, const Communicator& messages, const auto& collective,
                        Random random) {
  const int order = random.below(3);
  Transfer send(step, messages, Function::isend, random);
  Transfer receive(step, messages, order == 0 ? Function::recv : Function::irecv, random);
  if (order == 0) {
    // A rank that has received enters the collective, and must still make progress on its send.
    send.start();
    receive.start();
    collective();
  } else if (order == 1) {
    // The receive must not match a message of the collective.
    receive.start();
    collective();
    send.start();
  } else {
    send.start();
    collective();
    receive.start();
  }
  receive.finish();
  send.finish();
}

void run_step(Step& step, Communicators& communicators, Random random) {
  const bool replaces = random.one_in(10);
  const Communicator& comm = replaces ? communicators.replace_one(step, random.fork(0))
                                      : communicators.draw(random.fork(0));
  const auto collective = [&] { run_collective(step, comm, random.fork(1)); };
  const Communicator& other = communicators.draw(random.fork(2));
  const int company = other.handle == MPI_COMM_NULL ? -1 : random.fork(3).below(8);
  const bool mixes_messages = bugs::self_messages_share_context && other.group.size() == 1;
  if (company == 0 && !other.is_inter() && !mixes_messages) {
    run_among_messages(step, other, collective, random.fork(4));
  } else if (company == 1) {
    Transfer pending(step, other, draw_nonblocking_collective(random.fork(4)), random.fork(5));
    pending.start();
    collective();
    pending.finish();
  } else {
    collective();
  }
}

int run(const Options& options) {
  Call init{.function = Function::init};
  if (invoke(init, options.start_from) != MPI_SUCCESS) return 1;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  const Random random(options.seed);
  Communicators communicators(rank, size);
  for (int number = 0; number < options.calls; ++number) {
    Step step(options, number, rank);
    run_step(step, communicators, random.fork(number));
  }
  Step last(options, options.calls, rank);
  communicators.free_all(last, random.fork(options.calls));
  run_collective_in_finalize(last, communicators.world(), random.fork(options.calls + 1));
  // No rank reports success before all have checked their results.
  MPI_Barrier(MPI_COMM_WORLD);
  Call finalize{.function = Function::finalize};
  if (invoke(finalize, options.start_from) != MPI_SUCCESS) return 1;
  if (rank == 0) std::cout << options.calls << " calls are right on " << size << " ranks\n";
  return 0;
}

}  // namespace
}  // namespace random_calls

int main(int argc, char** argv) {
  return random_calls::run(random_calls::parse_options(std::span(argv, argc).subspan(1)));
}
