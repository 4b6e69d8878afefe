// The fibers' stacks, and switching between them. Simulated time is handled in scheduler.hpp.
#pragma once

#include <functional>
#include <vector>

#include "shmsim/base/mapping.hpp"

namespace shmsim::sim {

class Fibers {
 public:
  /// Stands for the context that created the fibers.
  static constexpr int outside = -1;

  /// `body(fiber)` starts at the first switch to that fiber. It must not throw, and it returns the
  /// fiber to switch to next. Every fiber that has started must end before this object is
  /// destroyed.
  Fibers(int count, std::function<int(int)> body);
  Fibers(const Fibers&) = delete;
  Fibers& operator=(const Fibers&) = delete;
  ~Fibers();

  void switch_to(int fiber);

 private:
  struct Context;

  Context& context(int fiber);
  void create(int fiber);
  void begin_switch(int to, void** fake_stack);
  void end_switch(void* fake_stack);

  std::function<int(int)> body_;
  Mapping stacks_;
  std::vector<Context> contexts_;
  int current_ = outside;
  int previous_ = outside;
};

}  // namespace shmsim::sim
