// Performs an operation on the target's memory. The origin runs it, or the target does when it
// serves a request.
//
// No wait here makes progress on messages, because a request that was served meanwhile might need
// the lock that this rank holds. The holder of a lock can always release it without help from other
// ranks.
#pragma once

#include "shmsim/algorithms/rma/direct_access.hpp"

namespace shmsim::rma {

class Executor {
 public:
  Executor(Endpoint& endpoint, const Policy& policy, const WindowMemory& window_memory,
           DirectAccess& direct_access);

  /// `path` must not be `message`.
  void execute(const Operation& operation, Path path) {
    if (operation.segments != nullptr) return execute_segments(operation, path);
    if (operation.kind != Operation::Kind::accumulate) {
      return move(operation, path, 0, 0, operation.bytes());
    }
    accumulate(operation, path);
    release();
  }

 private:
  void move(const Operation& operation, Path path, std::size_t at_origin, std::size_t at_target,
            std::size_t bytes) {
    const TargetAddress address = window_memory_.memory(operation.target) + at_target;
    if (operation.kind == Operation::Kind::put) {
      direct_access_.write(path, address, operation.data.subspan(at_origin, bytes));
    } else {
      direct_access_.read(path, operation.result.subspan(at_origin, bytes), address);
    }
  }

  void release() {
    if (held_) direct_access_.clear(*held_, Waiting::without_progress);
    held_.reset();
  }

  void execute_segments(const Operation& operation, Path path);
  /// Leaves its last lock held, since the next segment may need the same.
  void accumulate(const Operation& segment, Path path);
  void update_word(const Operation& part);
  TargetAddress lock_of(Target target) const;
  void update_copy(const Operation& part, Path path);
  void update(std::byte* elements, const Operation& part);
  void modify(std::byte* elements, const Operation& part);
  void hold(const TargetAddress& lock);

  Endpoint& endpoint_;
  AnyTransport& transport_;
  const Policy& policy_;
  const WindowMemory& window_memory_;
  DirectAccess& direct_access_;
  Guard guard_;
  std::size_t stripe_shift_;
  std::optional<TargetAddress> held_;
};

}  // namespace shmsim::rma
