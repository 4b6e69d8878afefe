// Stacks, and switching between them. Knows nothing of time.
#pragma once

#include <functional>
#include <vector>

#include "shmsim/sim/kernel/mapping.hpp"

namespace shmsim::sim {

class Fibers {
 public:
  /// The context that made the fibers.
  static constexpr int outside = -1;

  /// `body(fiber)` starts when that fiber is first switched to. It does not throw, and returns whom
  /// to switch to next. Every fiber that started must have ended before this object does.
  Fibers(int count, std::function<int(int)> body);
  Fibers(const Fibers&) = delete;
  Fibers& operator=(const Fibers&) = delete;
  ~Fibers();

  void switch_to(int fiber);

 private:
  struct Context;

  Context& context(int fiber);
  void create(int fiber);
  void depart(int to, void** fake_stack);
  void arrive(void* fake_stack);

  std::function<int(int)> body_;
  Mapping stacks_;
  std::vector<Context> contexts_;
  int current_ = outside;
  int previous_ = outside;
};

}  // namespace shmsim::sim
