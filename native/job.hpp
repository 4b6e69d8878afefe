// What a native transport needs from whoever started its processes.
#pragma once

#include <functional>
#include <vector>

#include "shmsim/algorithms/memory.hpp"
#include "shmsim/base/location.hpp"

namespace shmsim::native {

/// One process's view of a job on one node: ours, or a real MPI's.
struct Job {
  int rank = 0;
  int size = 1;
  Location location;
  /// The rank may share its hardware thread with another. If any may, no rank waits by spinning.
  bool crowded = false;
  /// Fills `all` with each rank's `own`, in rank order. Used only while the transport attaches.
  std::function<void(ConstBytes own, Bytes all)> allgather;
  /// If present, every long wait calls it again and again, so that a host library makes progress.
  std::function<void(bool is_new_wait)> idle;

  template <class Value>
  std::vector<Value> exchange(const Value& own) const {
    std::vector<Value> all(size);
    allgather(bytes_of(own), std::as_writable_bytes(std::span(all)));
    return all;
  }
};

}  // namespace shmsim::native
