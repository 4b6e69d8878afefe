#include "shmsim/sim/kernel/fibers.hpp"

#include <utility>

#include <boost/context/fiber.hpp>
#include <sys/mman.h>

#include "shmsim/base/units.hpp"

// AddressSanitizer must be told of every stack switch. These are null unless it is linked in.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom,
                                                  std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** old_bottom,
                                                   std::size_t* old_size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* address, std::size_t size);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace shmsim::sim {
namespace {

namespace context = boost::context;

constexpr std::size_t stack_bytes = 256 * kib;
/// Only this many stacks get a guard page, since each guard page costs two of the 65,530 mappings
/// that Linux allows a process.
constexpr int guarded_stacks = 8192;

struct BorrowedStack {
  static void deallocate(context::stack_context& /*stack*/) {}
};

/// Single stacks are reused, because a replay creates one fiber for each non-blocking collective
/// and new pages are expensive.
thread_local std::vector<Mapping> spare_stacks;

Mapping stacks_for(int fibers) {
  if (fibers > 1 || spare_stacks.empty()) return map_zeroed(fibers * stack_bytes);
  Mapping stack = std::move(spare_stacks.back());
  spare_stacks.pop_back();
  return stack;
}

}  // namespace

struct Fibers::Context {
  context::fiber suspended;
  const void* stack_bottom = nullptr;
  std::size_t stack_size = 0;
};

Fibers::Fibers(int count, std::function<int(int)> body)
    : body_(std::move(body)), stacks_(stacks_for(count)), contexts_(count + 1) {}

Fibers::~Fibers() {
  // A fiber's last frames never return, so ASan's red zones for them would stay poisoned in
  // whatever is mapped here next.
  if (__asan_unpoison_memory_region != nullptr) {
    __asan_unpoison_memory_region(stacks_.get(), stacks_.get_deleter().bytes);
  }
  if (stacks_.get_deleter().bytes == stack_bytes) spare_stacks.push_back(std::move(stacks_));
}

Fibers::Context& Fibers::context(int fiber) {
  return contexts_[fiber + 1];
}

[[gnu::noinline]] void Fibers::create(int fiber) {
  std::byte* bottom = stacks_.get() + fiber * stack_bytes;
  if (fiber < guarded_stacks) mprotect(bottom, page_bytes, PROT_NONE);
  // Stagger the tops of the stacks, which would otherwise all compete for the same cache sets.
  const std::size_t size = stack_bytes - (fiber * 13 % 64) * 4 * line_bytes;
  const context::stack_context stack{.size = size, .sp = bottom + size};
  const auto entry = [this, fiber](context::fiber&& caller) {
    context(previous_).suspended = std::move(caller);
    end_switch(nullptr);
    const int next = body_(fiber);
    begin_switch(next, nullptr);
    return std::move(context(next).suspended);
  };
  context(fiber) = {context::fiber(std::allocator_arg, context::preallocated(stack.sp, size, stack),
                                   BorrowedStack{}, entry),
                    bottom, size};
}

inline void Fibers::begin_switch(int to, void** fake_stack) {
  if (to != outside && context(to).stack_bottom == nullptr) create(to);
  previous_ = std::exchange(current_, to);
  if (__sanitizer_start_switch_fiber != nullptr) {
    __sanitizer_start_switch_fiber(fake_stack, context(to).stack_bottom, context(to).stack_size);
  }
}

inline void Fibers::end_switch(void* fake_stack) {
  if (__sanitizer_finish_switch_fiber != nullptr) {
    Context& left = context(previous_);
    __sanitizer_finish_switch_fiber(fake_stack, &left.stack_bottom, &left.stack_size);
  }
}

void Fibers::switch_to(int fiber) {
  void* fake_stack = nullptr;
  begin_switch(fiber, &fake_stack);
  // Unlike `resume`, `resume_with` ends in a return instruction, which keeps the processor's return
  // address predictor in step.
  context::fiber caller =
      std::move(context(fiber).suspended).resume_with([](context::fiber&& left) {
        return std::move(left);
      });
  context(previous_).suspended = std::move(caller);
  end_switch(fake_stack);
}

}  // namespace shmsim::sim
