#include "shmsim/algorithms/rma/executor.hpp"

#include <algorithm>
#include <bit>
#include <functional>

namespace shmsim::rma {
namespace {

constexpr Waiting alone = Waiting::alone;

/// As `for_each_segment`, without making an operation of each.
template <class Visit>
void for_each_extent(const Operation& operation, Visit visit) {
  const Segments* segments = operation.segments;
  if (segments == nullptr) return visit(0, 0, operation.bytes());
  for (std::size_t index = 0; index < segments->count(); ++index) {
    visit(segments->at_origin[index], segments->at_target[index], segments->bytes);
  }
}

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

// Atomic instructions reach only memory that is shared.
Executor::Executor(Endpoint& endpoint, Hardware& hardware, const Policy& policy,
                   const Territory& territory, Reach& reach)
    : endpoint_(endpoint),
      hardware_(hardware),
      policy_(policy),
      territory_(territory),
      reach_(reach),
      guard_(policy.guard == Guard::atomics && !territory.is_shared() ? Guard::target_lock
                                                                      : policy.guard),
      stripe_shift_(std::bit_width(policy.stripe_bytes - 1)) {}

[[gnu::flatten]] void Executor::execute(const Operation& operation, Path path) {
  if (const Segments* segments = operation.segments) {
    endpoint_.charge({policy_.segment.count * static_cast<double>(segments->count())});
  }
  if (operation.kind != Operation::Kind::accumulate) {
    move(operation, path);
  } else if (guard_ == Guard::atomics) {
    operation.for_each_segment([&](const Operation& segment) { update_by_atomics(segment); });
  } else {
    operation.for_each_segment([&](const Operation& part) { update_under_locks(part, path); });
    release();
  }
}

void Executor::move(const Operation& operation, Path path) {
  const Spot start = territory_.memory(operation.target);
  for_each_extent(operation, [&](std::size_t at_origin, std::size_t at_target, std::size_t bytes) {
    if (operation.kind == Operation::Kind::put) {
      reach_.write(path, start + at_target, operation.data.subspan(at_origin, bytes));
    } else {
      reach_.read(path, operation.result.subspan(at_origin, bytes), start + at_target);
    }
  });
}

void Executor::update_by_atomics(const Operation& segment) {
  for_each_unit(segment, sizeof(Word), [&](const Operation& part) { update_word(part); });
}

// One instruction where the hardware has it, and otherwise compare-and-swap until it succeeds.
void Executor::update_word(const Operation& part) {
  const std::size_t skipped = part.target.offset % sizeof(Word);
  const Spot word = territory_.memory({part.target.rank, part.target.offset - skipped});
  std::uint64_t operand = 0;
  const Bytes operands = writable_bytes_of(operand).subspan(skipped, part.bytes());
  hardware_.copy(operands.data(), part.data);

  std::uint64_t previous = 0;
  if (part.expected || (part.update == Update::sum && part.type == Type::int64)) {
    previous = reach_.apply(word, {operand, part.expected}, alone);
  } else {
    previous = reach_.load(word, alone);
    Operation local = part;
    local.data = operands;
    while (part.update != Update::no_op) {
      std::uint64_t next = previous;
      modify(writable_bytes_of(next).data() + skipped, local);
      const std::uint64_t found = reach_.apply(word, {next, previous}, alone);
      if (found == previous) break;
      previous = found;
    }
  }
  hardware_.copy(part.result.data(), bytes_of(previous).subspan(skipped, part.result.size()));
}

void Executor::update_under_locks(const Operation& segment, Path path) {
  const int rank = segment.target.rank;
  if (guard_ != Guard::striped_locks) {
    hold(territory_.stripe_lock(guard_ == Guard::window_lock ? territory_.leader(rank) : rank, 0));
    return update(segment, path);
  }
  for_each_unit(segment, std::size_t{1} << stripe_shift_, [&](const Operation& part) {
    const std::size_t stripe = part.target.offset >> stripe_shift_;
    hold(
        territory_.stripe_lock(rank, stripe < policy_.stripes ? stripe : stripe % policy_.stripes));
    update(part, path);
  });
}

void Executor::update(const Operation& part, Path path) {
  const Spot spot = territory_.memory(part.target);
  const auto update_at = [&](std::byte* elements) {
    if (!part.result.empty()) hardware_.copy(part.result.data(), {elements, part.result.size()});
    if (part.expected) {
      std::uint64_t found = 0;
      hardware_.copy(writable_bytes_of(found).data(), {elements, sizeof found});
      if (found != *part.expected) return;
    }
    modify(elements, part);
  };
  if (path == Path::direct) return update_at(spot.mapped);

  const Scratch copy(endpoint_, part.bytes(),
                     endpoint_.content(part.data.empty() ? part.result.data() : part.data.data()));
  if (part.update != Update::replace || !part.result.empty()) reach_.read(path, copy, spot);
  reach_.drain(alone);
  update_at(copy.data());
  if (part.update != Update::no_op) reach_.write(path, spot, copy);
  reach_.drain(alone);
}

void Executor::modify(std::byte* elements, const Operation& part) {
  if (part.update == Update::replace) {
    hardware_.copy(elements, part.data);
  } else if (part.update != Update::no_op) {
    hardware_.combine(elements, part.data, part.type, reduction_of(part.update));
  }
}

// Test, and test-and-set. One lock at a time, so that their order cannot matter.
void Executor::hold(const Spot& lock) {
  if (held_ && held_->job_rank == lock.job_rank && held_->address.bits == lock.address.bits) return;
  release();
  static constexpr Atomic take{.operand = 1, .expected = 0};
  while (reach_.apply(lock, take, alone) != 0) {
    reach_.wait_until(lock, alone, std::logical_not());
  }
  held_ = lock;
}

void Executor::release() {
  if (held_) reach_.clear(*held_, alone);
  held_.reset();
}

}  // namespace shmsim::rma
