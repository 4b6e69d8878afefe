// The types with which algorithms describe memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

namespace shmsim {

using Bytes = std::span<std::byte>;
using ConstBytes = std::span<const std::byte>;

/// A control word: a flag, a counter or an offset. Only a transport reads and writes it.
struct Word {
  std::uint64_t bits;
};

/// Timing-only memory takes the same time to access as real memory, but holds no data. A copy or a
/// reduction that involves it moves nothing. On the native back end all memory is real.
enum class Content : std::uint8_t { real, timing_only };

/// Streaming stores bypass the caches.
enum class Stores : std::uint8_t { plain, streaming };

/// Which NUMA node holds the pages of a shared allocation.
struct Home {
  enum class Policy : std::uint8_t {
    first_touch,  ///< The node of the rank that first uses each page.
    member,       ///< The node of one member of the group.
    interleaved,  ///< The nodes of all members, round-robin by page.
    partitioned,  ///< Equal parts of whole pages; part i is on the node of member i.
  };
  Policy policy = Policy::first_touch;
  int member = 0;

  static constexpr Home first_touch() { return {Policy::first_touch}; }
  static constexpr Home with(int member) { return {Policy::member, member}; }
  static constexpr Home interleaved() { return {Policy::interleaved}; }
  static constexpr Home partitioned() { return {Policy::partitioned}; }
};

/// An address in another rank's private memory, as it travels in a message.
struct RemoteAddress {
  std::uintptr_t bits = 0;

  static RemoteAddress of(const std::byte* local) {
    return {reinterpret_cast<std::uintptr_t>(local)};
  }
  RemoteAddress operator+(std::size_t offset) const { return {bits + offset}; }
};

inline Word* word_at(std::byte* address) {
  return reinterpret_cast<Word*>(address);
}

template <class Value>
  requires std::is_trivially_copyable_v<Value>
ConstBytes bytes_of(const Value& value) {
  return std::as_bytes(std::span(&value, 1));
}

template <class Value>
  requires std::is_trivially_copyable_v<Value>
Bytes writable_bytes_of(Value& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

}  // namespace shmsim
