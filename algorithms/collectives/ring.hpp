// The two phases that ring algorithms are made of. In both, every message goes to the next rank.
#pragma once

#include <array>
#include <utility>

#include "shmsim/algorithms/comm.hpp"

namespace shmsim::collectives {

/// `index` modulo `size`. It must be in the range from -size to 2 size - 1.
constexpr int wrapped(int index, int size) {
  if (index < 0) return index + size;
  return index < size ? index : index - size;
}

inline int ahead(const Comm& comm, int distance) {
  return wrapped(comm.rank() + distance, comm.size());
}

inline int behind(const Comm& comm, int distance) {
  return wrapped(comm.rank() - distance, comm.size());
}

/// Each rank starts with `block(own)`, and in P - 1 steps passes on the block that it got last.
template <class Block>
void ring_allgather(Comm& comm, int own, Block block) {
  for (int step = 1; step < comm.size(); ++step) {
    const int next = wrapped(own - 1, comm.size());
    comm.sendrecv(block(std::exchange(own, next)), ahead(comm, 1), block(next), behind(comm, 1));
  }
}

/// Double buffering for receives, so that one can be posted while the other's data is combined.
class Inboxes {
 public:
  Inboxes(Comm& comm, const Call& call, std::size_t bytes, int receives)
      : comm_(comm),
        even_(comm.scratch(bytes, call)),
        odd_(comm.scratch(receives > 1 ? bytes : 0, call)) {}

  Bytes buffer(int turn, std::size_t bytes) const {
    return (turn % 2 == 0 ? even_ : odd_).first(bytes);
  }
  void post(int turn, Bytes buffer, int from) { requests_[turn % 2] = comm_.irecv(buffer, from); }
  void wait(int turn) { comm_.wait(requests_[turn % 2]); }

 private:
  Comm& comm_;
  Scratch even_;
  Scratch odd_;
  std::array<Request, 2> requests_;
};

/// Each rank sends `block(first)`, and in P - 1 steps adds what arrives to its own copy of that
/// block and passes it on. It ends with the whole reduction of `block(first + 1)`.
template <class Block>
void ring_reduce_scatter(Comm& comm, const Call& call, Inboxes& inboxes, int first, Block block) {
  const int steps = comm.size() - 1;
  const auto block_at = [&](int step) -> Bytes {
    return block(wrapped(first - step, comm.size()));
  };
  for (int step = 0; step <= steps; ++step) {
    const Bytes partial = block_at(step);
    if (step < steps) {
      inboxes.post(step, inboxes.buffer(step, block_at(step + 1).size()), behind(comm, 1));
    }
    if (step > 0) {
      inboxes.wait(step - 1);
      comm.combine(partial, inboxes.buffer(step - 1, partial.size()), partial, call);
    }
    if (step < steps) comm.send(partial, ahead(comm, 1));
  }
}

}  // namespace shmsim::collectives
