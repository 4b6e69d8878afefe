#include "shmsim/algorithms/rma/executor.hpp"

#include <algorithm>
#include <bit>
#include <functional>

namespace shmsim::rma {
namespace {

constexpr Waiting without_progress = Waiting::without_progress;

/// Cuts a contiguous operation wherever the target's offset is a multiple of `unit`, a power of
/// two.
template <class Visit>
void for_each_unit(const Operation& segment, std::size_t unit, Visit visit) {
  const std::size_t bytes = segment.bytes();
  std::size_t length = unit - (segment.target.offset & (unit - 1));
  if (length >= bytes) return visit(segment);
  for (std::size_t at = 0; at < bytes; at += std::exchange(length, unit)) {
    visit(segment.part(at, at, std::min(length, bytes - at)));
  }
}

}  // namespace

// Atomic instructions work only on shared memory, so other windows use a lock for each target. A
// single lock is treated as one stripe of unlimited size.
Executor::Executor(Endpoint& endpoint, const Policy& policy, const WindowMemory& window_memory,
                   DirectAccess& direct_access)
    : endpoint_(endpoint),
      transport_(endpoint.transport()),
      policy_(policy),
      window_memory_(window_memory),
      direct_access_(direct_access),
      guard_(policy.guard == Guard::atomics && !window_memory.is_shared() ? Guard::target_lock
                                                                          : policy.guard),
      stripe_shift_(std::bit_width(guard_ == Guard::striped_locks ? policy.stripe_bytes - 1
                                                                  : SIZE_MAX / 2)) {}

void Executor::execute_segments(const Operation& operation, Path path) {
  const Segments& segments = *operation.segments;
  transport_.charge({policy_.segment.count * static_cast<double>(segments.count())});
  if (operation.kind == Operation::Kind::accumulate) {
    operation.for_each_segment([&](const Operation& segment) { accumulate(segment, path); });
    return release();
  }
  for (std::size_t index = 0; index < segments.count(); ++index) {
    move(operation, path, segments.at_origin[index], segments.at_target[index], segments.bytes);
  }
}

[[gnu::flatten]] void Executor::accumulate(const Operation& segment, Path path) {
  if (guard_ == Guard::atomics) {
    return for_each_unit(segment, sizeof(Word), [&](const Operation& part) { update_word(part); });
  }
  for_each_unit(segment, std::size_t{1} << stripe_shift_, [&](const Operation& part) {
    hold(lock_of(part.target));
    if (path != Path::direct) return update_copy(part, path);
    update(window_memory_.memory(part.target).mapped, part);
  });
}

// Uses one atomic instruction if the hardware has one, and otherwise a compare-and-swap loop.
[[gnu::noinline]] void Executor::update_word(const Operation& part) {
  const std::size_t skipped = part.target.offset % sizeof(Word);
  const TargetAddress word =
      window_memory_.memory({part.target.rank, part.target.offset - skipped});
  std::uint64_t operand = 0;
  const Bytes operands = writable_bytes_of(operand).subspan(skipped, part.bytes());
  transport_.copy(operands.data(), part.data);

  std::uint64_t previous = 0;
  if (part.expected || (part.update == Update::sum && part.type == Type::int64)) {
    previous = direct_access_.apply(word, {operand, part.expected}, without_progress);
  } else {
    previous = direct_access_.load(word, without_progress);
    Operation local = part;
    local.data = operands;
    while (part.update != Update::no_op) {
      std::uint64_t next = previous;
      modify(writable_bytes_of(next).data() + skipped, local);
      const std::uint64_t found = direct_access_.apply(word, {next, previous}, without_progress);
      if (found == previous) break;
      previous = found;
    }
  }
  transport_.copy(part.result.data(), bytes_of(previous).subspan(skipped, part.result.size()));
}

inline TargetAddress Executor::lock_of(Target target) const {
  const std::size_t stripe = target.offset >> stripe_shift_;
  return window_memory_.stripe_lock(
      guard_ == Guard::window_lock ? window_memory_.leader(target.rank) : target.rank,
      stripe < policy_.stripes ? stripe : stripe % policy_.stripes);
}

[[gnu::noinline]] void Executor::update_copy(const Operation& part, Path path) {
  const TargetAddress address = window_memory_.memory(part.target);
  const Scratch copy(endpoint_, part.bytes(),
                     transport_.content(part.data.empty() ? part.result.data() : part.data.data()));
  if (part.update != Update::replace || !part.result.empty())
    direct_access_.read(path, copy, address);
  direct_access_.drain(without_progress);
  update(copy.data(), part);
  if (part.update != Update::no_op) direct_access_.write(path, address, copy);
  direct_access_.drain(without_progress);
}

void Executor::update(std::byte* elements, const Operation& part) {
  if (!part.result.empty()) transport_.copy(part.result.data(), {elements, part.result.size()});
  if (part.expected) {
    std::uint64_t found = 0;
    transport_.copy(writable_bytes_of(found).data(), {elements, sizeof found});
    if (found != *part.expected) return;
  }
  modify(elements, part);
}

void Executor::modify(std::byte* elements, const Operation& part) {
  if (part.update == Update::replace) {
    transport_.copy(elements, part.data);
  } else if (part.update != Update::no_op) {
    transport_.combine(elements, {elements, part.data.size()}, part.data, part.type,
                       reduction_of(part.update));
  }
}

// Takes a test-and-test-and-set lock. A rank holds only one at a time, so locks cannot deadlock.
void Executor::hold(const TargetAddress& lock) {
  if (held_ && held_->job_rank == lock.job_rank && held_->address.bits == lock.address.bits) return;
  release();
  static constexpr Atomic take{.operand = 1, .expected = 0};
  while (direct_access_.apply(lock, take, without_progress) != 0) {
    direct_access_.wait_until(lock, without_progress, std::logical_not());
  }
  held_ = lock;
}

}  // namespace shmsim::rma
