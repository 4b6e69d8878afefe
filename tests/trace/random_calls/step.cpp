#include "step.hpp"

#include <algorithm>
#include <cstdlib>
#include <iostream>

namespace random_calls {

int rank_in(const std::vector<int>& group, int world_rank) {
  const auto found = std::ranges::find(group, world_rank);
  return found == group.end() ? -1 : static_cast<int>(found - group.begin());
}

Call call_on(const Communicator& comm, Function function) {
  Call call{.function = function, .comm = comm.handle, .description = "on world ranks"};
  for (const int rank : comm.group) call.description += ' ' + std::to_string(rank);
  if (comm.is_inter()) call.description += " and remote";
  for (const int rank : comm.remote_group) call.description += ' ' + std::to_string(rank);
  return call;
}

Step::Step(const Options& options, int number, int world_rank)
    : options_(options),
      number_(number),
      world_rank_(world_rank),
      own_(Random(options.seed).fork(-1, number, world_rank)) {}

void Step::invoke(Call& call) {
  Binding binding = own_.pick(options_.bindings);
  if (call.avoids_fortran && binding != Binding::c_large) binding = Binding::c;
  call.description += " through " + name_of(binding);
  if (options_.verbose) print(describe(call));
  const int error = random_calls::invoke(call, binding);
  if (error == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(error, text.data(), &length);
  fail(call, text.data());
}

void Step::wait(Call& started) {
  Call wait{.function = Function::wait,
            .request = started.request,
            .description = "for " + describe(started)};
  invoke(wait);
  if (wait.request != MPI_REQUEST_NULL) fail(wait, "the request is not null");
}

void Step::check(const Call& call, const char* side, Buffer& buffer) const {
  if (const auto problem = buffer.check()) {
    fail(call, std::string("in the ") + side + " buffer, " + *problem);
  }
}

void Step::fail(const Call& call, const std::string& problem) const {
  print("FAILED: " + problem + "\n  " + describe(call));
  // MPI_Abort can end the launcher before it has passed the message on.
  std::_Exit(1);
}

void Step::print(const std::string& text) const {
  std::cerr << "seed " + std::to_string(options_.seed) + ", call " + std::to_string(number_) +
                   ", rank " + std::to_string(world_rank_) + ": " + text + '\n';
}

}  // namespace random_calls
