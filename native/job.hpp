// What a native transport needs from the launcher of its processes.
#pragma once

#include <functional>
#include <vector>

#include "shmsim/algorithms/transport/memory.hpp"
#include "shmsim/base/location.hpp"

namespace shmsim::native {

/// One process's view of a job on one node, which either shmsim or a real MPI library has started.
struct Job {
  int rank = 0;
  int size = 1;
  Location location;
  /// Whether the rank may share its hardware thread with another. If that holds for any rank, all
  /// ranks give up the core while they wait, instead of spinning.
  bool oversubscribed = false;
  /// Fills `all` with each rank's `own`, in rank order. Used only while the transport attaches.
  std::function<void(ConstBytes own, Bytes all)> allgather;
  /// If present, this is called repeatedly during every long wait, so that the application's MPI
  /// library can make progress.
  std::function<void(bool is_new_wait)> idle;

  template <class Value>
  std::vector<Value> exchange(const Value& own) const {
    std::vector<Value> all(size);
    allgather(bytes_of(own), std::as_writable_bytes(std::span(all)));
    return all;
  }
};

}  // namespace shmsim::native
