// Small conveniences over any transport.
#pragma once

#include <string_view>

#include "shmsim/algorithms/transport.hpp"

namespace shmsim {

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

/// Waits until a counter reaches `least`, and returns what it has reached.
template <Transport T>
std::uint64_t wait_for_count(T& transport, const Word* counter, std::uint64_t least) {
  std::uint64_t seen = transport.load(counter, acquire);
  while (seen < least) seen = transport.wait_while(counter, seen);
  return seen;
}

/// Shared memory with an equal part for each member of a group, on that member's NUMA node.
template <Transport T>
class SharedParts {
 public:
  SharedParts(T& transport, const Group& group, std::size_t part_bytes, std::string_view label)
      : transport_(transport),
        stride_(round_up(part_bytes, page_bytes)),
        block_(
            transport.allocate_shared(group, stride_ * group.size(), Home::partitioned(), label)) {}
  SharedParts(const SharedParts&) = delete;
  SharedParts& operator=(const SharedParts&) = delete;
  ~SharedParts() { transport_.deallocate_shared(block_); }

  std::byte* operator[](int member) const { return block_.data() + member * stride_; }

 private:
  T& transport_;
  std::size_t stride_;
  Bytes block_;
};

}  // namespace shmsim
