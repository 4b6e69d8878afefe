// Collectives between the two groups of an intercommunicator.
//
// Both Open MPI and MPICH build most of them from collectives within each group, and a message
// between the groups' first ranks, their leaders.
#pragma once

#include <functional>

#include "shmsim/algorithms/comm.hpp"

namespace shmsim {

class Intercomm {
 public:
  /// `both` holds one group and then the other. `run_local` runs a collective on `local`.
  Intercomm(Comm& both, Comm& local, std::function<void(const Call&)> run_local);

  /// `root` is as a recording holds it. The call's blocks are those of the remote group, except in
  /// a reduce_scatter.
  void run(const Call& call, std::uint32_t root);

 private:
  void run_at_root(const Call& call);
  void run_towards_root(const Call& call, int root);
  void allreduce(const Call& call);
  void allgather(const Call& call);
  void alltoall(const Call& call);
  void reduce_scatter(const Call& call);
  /// The leader gets the remote group's result in `out`.
  void reduce_and_exchange(const Call& call, Bytes out);
  void receive_blocks(const Call& call, Requests& requests);
  void send_blocks(const Call& call, Requests& requests);

  bool leads() const { return local_.rank() == 0; }
  Scratch leaders_scratch(std::size_t bytes) const {
    return {local_.endpoint(), leads() ? bytes : 0, Content::timing_only};
  }

  Comm& both_;
  Comm& local_;
  std::function<void(const Call&)> run_local_;
  int remote_leader_;  // As a rank of `both_`.
  int remote_size_;
};

}  // namespace shmsim
