// These follow Open MPI's components `inter` and `basic`. The vector forms and reduce_scatter
// follow MPICH.
#include "shmsim/tools/replay/intercomm.hpp"

#include "shmsim/trace/recording/event.hpp"

namespace shmsim {

Intercomm::Intercomm(Comm& both, Comm& local, std::function<void(const Call&)> run_local)
    : both_(both),
      local_(local),
      run_local_(std::move(run_local)),
      remote_leader_(both.rank() == local.rank() ? local.size() : 0),
      remote_size_(both.size() - local.size()) {}

void Intercomm::run(const Call& call, std::uint32_t root) {
  if (root == recording::root_in_own_group) return;
  if (root == recording::root_is_self) return run_at_root(call);
  if (root != recording::none)
    return run_towards_root(call, remote_leader_ + static_cast<int>(root));
  if (call.collective == Collective::allreduce) return allreduce(call);
  if (call.collective == Collective::allgather) return allgather(call);
  if (call.collective == Collective::alltoall) return alltoall(call);
  if (scatters_result(call.collective)) return reduce_scatter(call);
  // A barrier is an allreduce of one integer.
  const Scratch word(local_.endpoint(), sizeof(int), Content::timing_only);
  allreduce(Call::allreduce(word, word, Type::int32, Operator::max));
}

void Intercomm::run_at_root(const Call& call) {
  Requests requests;
  if (call.collective == Collective::bcast) {
    both_.send(call.out, remote_leader_);
  } else if (call.in_blocks.vary()) {
    send_blocks(call, requests);
  } else if (call.out_blocks.vary()) {
    receive_blocks(call, requests);
  } else if (call.collective == Collective::scatter) {
    both_.send(call.in, remote_leader_);
  } else {
    both_.recv(call.out, remote_leader_);
  }
  both_.wait_all(requests);
}

void Intercomm::run_towards_root(const Call& call, int root) {
  if (call.in_blocks.vary()) return both_.recv(call.out, root);
  if (call.out_blocks.vary()) return both_.send(call.in, root);
  if (call.collective == Collective::bcast) {
    if (leads()) both_.recv(call.out, root);
    run_local_(Call::bcast(call.out, call.type, 0));
  } else if (call.collective == Collective::scatter) {
    const Scratch all = leaders_scratch(call.out.size() * local_.size());
    if (leads()) both_.recv(all, root);
    run_local_(Call::scatter(all, Blocks::equal(call.out.size()), call.out, 0));
  } else {
    const bool gathers = call.collective == Collective::gather;
    const Scratch result = leaders_scratch(call.in.size() * (gathers ? local_.size() : 1));
    run_local_(gathers ? Call::gather(call.in, result, Blocks::equal(call.in.size()), 0)
                       : Call::reduce(call.in, result, call.type, call.reduction, 0));
    if (leads()) both_.send(result, root);
  }
}

void Intercomm::reduce_and_exchange(const Call& call, Bytes out) {
  const Scratch result = leaders_scratch(call.in.size());
  run_local_(Call::reduce(call.in, result, call.type, call.reduction, 0));
  if (leads()) both_.sendrecv(result, remote_leader_, out, remote_leader_);
}

void Intercomm::allreduce(const Call& call) {
  reduce_and_exchange(call, call.out);
  run_local_(Call::bcast(call.out, call.type, 0));
}

void Intercomm::reduce_scatter(const Call& call) {
  const Scratch result = leaders_scratch(call.in.size());
  reduce_and_exchange(call, result);
  run_local_(Call::scatter(result, call.in_blocks, call.out, 0));
}

void Intercomm::allgather(const Call& call) {
  if (call.out_blocks.vary()) {
    // Only the remote group knows the sizes of this one's blocks.
    Requests requests{both_.isend(call.in, remote_leader_)};
    if (leads()) receive_blocks(call, requests);
    both_.wait_all(requests);
  } else {
    const Scratch all = leaders_scratch(call.in.size() * local_.size());
    run_local_(Call::gather(call.in, all, Blocks::equal(call.in.size()), 0));
    if (leads()) both_.sendrecv(all, remote_leader_, call.out, remote_leader_);
  }
  run_local_(Call::bcast(call.out, call.type, 0));
}

void Intercomm::alltoall(const Call& call) {
  Requests requests;
  receive_blocks(call, requests);
  send_blocks(call, requests);
  both_.wait_all(requests);
}

void Intercomm::receive_blocks(const Call& call, Requests& requests) {
  for (int peer = 0; peer < remote_size_; ++peer) {
    requests.push_back(both_.irecv(call.out_block(peer), remote_leader_ + peer));
  }
}

void Intercomm::send_blocks(const Call& call, Requests& requests) {
  for (int peer = 0; peer < remote_size_; ++peer) {
    requests.push_back(both_.isend(call.in_block(peer), remote_leader_ + peer));
  }
}

}  // namespace shmsim
