// What the calls of one step of the program have in common.
#pragma once

#include "buffer.hpp"
#include "options.hpp"

namespace random_calls {

/// Ranks are listed by their ranks in MPI_COMM_WORLD, which are computed locally.
struct Communicator {
  MPI_Comm handle = MPI_COMM_NULL;
  std::vector<int> group;
  std::vector<int> remote_group;  // Of an intercommunicator.

  bool is_inter() const { return !remote_group.empty(); }
  const std::vector<int>& peers() const { return is_inter() ? remote_group : group; }
};

/// The position of `world_rank` in the group, or -1.
int rank_in(const std::vector<int>& group, int world_rank);

class Step {
 public:
  Step(const Options& options, int number, int world_rank);

  const Options& options() const { return options_; }
  int world_rank() const { return world_rank_; }

  /// Random numbers for the choices on which ranks need not agree.
  Random& own() { return own_; }

  /// Makes the call through a binding that this rank draws.
  void invoke(Call& call);
  void wait(Call& started);
  void check(const Call& call, const char* side, Buffer& buffer) const;
  [[noreturn]] void fail(const Call& call, const std::string& problem) const;

 private:
  void print(const std::string& text) const;

  const Options& options_;
  int number_;
  int world_rank_;
  Random own_;
};

/// A call on this communicator, with no other argument yet.
Call call_on(const Communicator& comm, Function function);

}  // namespace random_calls
