// Tracks the creation and freeing of communicators, since MPI reuses their handles.
#include "comm_constructors.hpp"
#include "dispatcher.hpp"

namespace shmsim::pmpi {
namespace {

template <std::size_t result_at>
constexpr auto construct = [](auto real, auto... arguments) {
  const int result = real(arguments...);
  if (dispatcher != nullptr && result == MPI_SUCCESS) {
    dispatcher->add(*std::get<result_at>(std::tie(arguments...)));
  }
  return result;
};

/// An attribute's delete callback may still call collectives on the communicator. MPICH defers the
/// callback on a rank with pending requests, so all ranks detach first, and leave those collectives
/// to the real library.
constexpr auto release = [](auto real, MPI_Comm* comm) {
  if (dispatcher != nullptr && comm != nullptr && *comm != MPI_COMM_WORLD)
    dispatcher->remove(*comm);
  return real(comm);
};

}  // namespace

#define FOLLOW(name, arity, result, creation) SHMSIM_INTERPOSE(name, arity, construct<result>)

SHMSIM_FOR_EACH_COMM_CONSTRUCTOR(FOLLOW)
SHMSIM_INTERPOSE(Comm_free, 1, release)
SHMSIM_INTERPOSE(Comm_disconnect, 1, release)

}  // namespace shmsim::pmpi
