// Locations in simulated memory, and access to their contents. Nothing here takes simulated time.
#pragma once

#include <cstring>
#include <optional>
#include <string>

#include "shmsim/algorithms/transport/memory.hpp"
#include "shmsim/algorithms/transport/reduction.hpp"
#include "shmsim/base/mapping.hpp"
#include "shmsim/models/memory/directory.hpp"

namespace shmsim::sim {

struct Allocation {  // NOLINT(bugprone-exception-escape): as IntervalMap
  Region region;
  std::uintptr_t address;
  Mapping data;                        ///< Only real private memory has it.
  std::optional<Directory> directory;  ///< Only shared memory has one.
  std::string label;
  int holders = 1;
};

/// Access to the host bytes that hold a control word's value.
class WordAt {
 public:
  explicit WordAt(std::byte* bytes) : bytes_(bytes) {}

  std::uint64_t get() const {
    std::uint64_t value = 0;
    std::memcpy(&value, bytes_, sizeof value);
    return value;
  }
  void set(std::uint64_t value) const { std::memcpy(bytes_, &value, sizeof value); }

 private:
  std::byte* bytes_;
};

struct MemoryRef {
  Allocation* allocation;  ///< Null for a rank's ordinary variables.
  std::size_t offset;
  /// Null for timing-only memory, and for shared memory, whose contents `piece` finds.
  std::byte* data;

  bool is_shared() const { return allocation != nullptr && allocation->directory; }
  bool is_real() const { return data != nullptr || is_shared(); }
  std::uintptr_t address() const { return allocation->address + offset; }
  Range range(std::size_t bytes) const { return {allocation->region, offset, offset + bytes}; }

  /// For shared memory only. Returns null if the directory does not track the line.
  Line* line() const { return allocation->directory->find(offset); }

  /// Returns the contents of [begin, end), or of its longest prefix that is stored contiguously.
  Bytes piece(std::size_t begin, std::size_t end) const {
    if (!is_shared()) return {data + begin, end - begin};
    return allocation->directory->piece(offset + begin, offset + end);
  }
  WordAt word() const { return WordAt(piece(0, sizeof(Word)).data()); }
};

inline bool fits_one_line(std::uintptr_t address, std::size_t bytes) {
  return address % line_bytes + bytes <= line_bytes;
}

/// An address in shared memory, with a cached pointer to the state of its line.
struct LineRef {
  std::uintptr_t address = 0;
  Line* line = nullptr;

  std::byte* in(Line& own_line) const { return own_line.bytes.data() + address % line_bytes; }
};

// These do nothing if any operand is timing-only.

void move_data(const MemoryRef& to, const MemoryRef& from, std::size_t bytes);
void combine_data(const MemoryRef& to, const MemoryRef& left, const MemoryRef& right,
                  std::size_t bytes, Type type, const Reduction& reduction);

}  // namespace shmsim::sim
