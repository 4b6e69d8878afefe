// Helpers for any transport: typed reads and writes, waits on counters, and owned shared memory.
#pragma once

#include <string_view>

#include "shmsim/algorithms/transport.hpp"

namespace shmsim {

/// Padding that gives a word two cache lines of its own, since lines may be prefetched in pairs.
inline constexpr std::size_t padded_word_bytes = 2 * line_bytes;

template <class Value, Transport T>
Value read(T& transport, const std::byte* from) {
  Value value{};
  transport.copy(writable_bytes_of(value).data(), {from, sizeof(Value)});
  return value;
}

template <class Value, Transport T>
void write(T& transport, std::byte* to, const Value& value) {
  transport.copy(to, bytes_of(value));
}

/// Waits until the counter is at least `least`, and returns its value. `waiter` is the transport,
/// or an object that also makes progress while it waits.
template <Transport T, class Waiter>
std::uint64_t wait_for_count(T& transport, Waiter& waiter, const Word* counter,
                             std::uint64_t least) {
  std::uint64_t seen = transport.load(counter, acquire);
  while (seen < least) seen = waiter.wait_while(counter, seen);
  return seen;
}

template <Transport T>
std::uint64_t wait_for_count(T& transport, const Word* counter, std::uint64_t least) {
  return wait_for_count(transport, transport, counter, least);
}

/// Owns a block of memory that the members of a group share.
template <Transport T>
class SharedBlock {
 public:
  SharedBlock(T& transport, const Group& group, std::size_t bytes, Home home,
              std::string_view label)
      : transport_(transport), block_(transport.allocate_shared(group, bytes, home, label)) {}
  SharedBlock(const SharedBlock&) = delete;
  SharedBlock& operator=(const SharedBlock&) = delete;
  ~SharedBlock() { transport_.deallocate_shared(block_); }

  std::byte* data() const { return block_.data(); }

 private:
  T& transport_;
  Bytes block_;
};

/// Shared memory with an equal part for each member of a group, on that member's NUMA node.
template <Transport T>
class SharedParts {
 public:
  SharedParts(T& transport, const Group& group, std::size_t part_bytes, std::string_view label)
      : stride_(round_up(part_bytes, page_bytes)),
        block_(transport, group, stride_ * group.size(), Home::partitioned(), label) {}

  std::byte* operator[](int member) const { return block_.data() + member * stride_; }

 private:
  std::size_t stride_;
  SharedBlock<T> block_;
};

}  // namespace shmsim
