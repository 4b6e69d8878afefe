// Carries out an operation on the target's memory: for the origin, or for a target that was asked.
//
// No wait here moves messages, since a request that is served meanwhile might need the very lock
// that is held. Whoever holds one needs nothing of other ranks to release it.
#pragma once

#include "shmsim/algorithms/rma/reach.hpp"

namespace shmsim::rma {

class Executor {
 public:
  Executor(Endpoint& endpoint, Hardware& hardware, const Policy& policy, const Territory& territory,
           Reach& reach);

  /// By any path but `message`.
  void execute(const Operation& operation, Path path);

 private:
  void move(const Operation& operation, Path path);
  void update_by_atomics(const Operation& segment);
  void update_word(const Operation& part);
  void update_under_locks(const Operation& segment, Path path);
  void update(const Operation& part, Path path);
  void modify(std::byte* elements, const Operation& part);
  void hold(const Spot& lock);
  void release();

  Endpoint& endpoint_;
  Hardware& hardware_;
  const Policy& policy_;
  const Territory& territory_;
  Reach& reach_;
  Guard guard_;
  std::size_t stripe_shift_;
  std::optional<Spot> held_;
};

}  // namespace shmsim::rma
