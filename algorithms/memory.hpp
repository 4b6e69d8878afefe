// The words in which algorithms speak of memory.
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

/// Memory that is timing-only costs what real memory costs, but holds no data: a copy or a
/// combination that involves it moves nothing. Natively all memory is real.
enum class Content : std::uint8_t { real, timing_only };

/// Streaming stores bypass the caches.
enum class Stores : std::uint8_t { plain, streaming };

/// Which NUMA node holds the pages of a shared allocation.
struct Home {
  enum class Policy : std::uint8_t {
    first_touch,  ///< That of whoever first uses each page.
    member,       ///< That of one member of the group.
    interleaved,  ///< Page by page, those of all members in turn.
    partitioned,  ///< Equal parts of whole pages, the i-th with the i-th member.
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
