// The one address space of all simulated ranks.
//
// An address holds an allocation's number above its offset, in bits that no real pointer uses. So
// finding the allocation is a shift, timing-only memory takes no space at all, and code that goes
// around the transport faults at once instead of running for free.
#pragma once

#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "shmsim/algorithms/group.hpp"
#include "shmsim/algorithms/memory.hpp"
#include "shmsim/models/directory.hpp"
#include "shmsim/sim/mapping.hpp"

namespace shmsim::sim {

struct Allocation {
  Region region;
  std::uintptr_t address;
  Mapping data;                        ///< Null if timing-only.
  std::optional<Directory> directory;  ///< Only shared memory has one.
  std::string label;
  int holders = 1;
};

/// Where some bytes are.
struct Place {
  Allocation* allocation;  ///< Null for a rank's ordinary variables.
  std::size_t offset;
  std::byte* data;  ///< Null if timing-only.

  bool is_shared() const { return allocation != nullptr && allocation->directory; }
  std::uintptr_t address() const { return allocation->address + offset; }
  /// For shared memory. Null unless the line is followed singly.
  Line* line() const { return allocation->directory->find(offset); }
  bool fits_one_line(std::size_t bytes) const { return offset % line_bytes + bytes <= line_bytes; }

  // For a control word.
  std::uint64_t value() const { return reinterpret_cast<const Word*>(data)->bits; }
  void set_value(std::uint64_t value) const { word_at(data)->bits = value; }

  Range range(std::size_t bytes) const { return {allocation->region, offset, offset + bytes}; }
};

inline void move_data(const Place& to, const Place& from, std::size_t bytes) {
  if (to.data != nullptr && from.data != nullptr) std::memcpy(to.data, from.data, bytes);
}

class AddressSpace {
 public:
  AddressSpace(const Placement& placement, const Geography& geography);

  Bytes allocate(int rank, std::size_t bytes, Content content);
  /// Returns at once: the first member to ask makes the allocation, and the others find it.
  Bytes allocate_shared(Residency& node, int rank, const Group& group, std::size_t bytes, Home home,
                        std::string_view label);
  /// Shared between a network card and the ranks of its node, until the simulation ends.
  Bytes allocate_for_card(Residency& node, std::size_t bytes, int numa);
  void let_go(Bytes block);

  /// All ranks share one address space, so a remote address is a local one.
  static std::byte* pointer_to(RemoteAddress address) {
    return reinterpret_cast<std::byte*>(address.bits);  // NOLINT(performance-no-int-to-ptr)
  }

  /// Throws RunError if the bytes are not all inside one live allocation.
  [[gnu::always_inline]] Place find(const void* address, std::size_t bytes) const {
    const auto bits = reinterpret_cast<std::uintptr_t>(address);
    if (bits < first_address) {
      return {nullptr, 0, static_cast<std::byte*>(const_cast<void*>(address))};
    }
    const std::size_t number = number_of(bits);
    const std::size_t offset = bits % max_bytes;
    Allocation* allocation = number < allocations_.size() ? allocations_[number].get() : nullptr;
    if (allocation == nullptr || offset + bytes > allocation->region.bytes) {
      refuse(allocation, offset, bytes);
    }
    return {allocation, offset, allocation->data ? allocation->data.get() + offset : nullptr};
  }

  /// The same for a control word, which must be aligned and in shared memory.
  [[gnu::always_inline]] Place find_word(const Word* word) const {
    const Place place = find(word, sizeof(Word));
    if (!place.is_shared() || place.offset % alignof(Word) != 0) refuse_word();
    return place;
  }

 private:
  static constexpr std::size_t max_bytes = std::size_t{1} << 40;
  static constexpr std::uintptr_t first_address = std::uintptr_t{1} << 62;
  static constexpr std::size_t max_allocations = first_address / max_bytes;

  struct Offer {
    std::uint32_t context;
    Bytes block;
  };

  static std::size_t number_of(std::uintptr_t bits) { return (bits - first_address) / max_bytes; }
  [[noreturn]] static void refuse(const Allocation* allocation, std::size_t offset,
                                  std::size_t bytes);
  [[noreturn]] static void refuse_word();
  Bytes add(std::size_t bytes, Content content, std::string label);
  Allocation& add_shared(Residency& node, std::size_t bytes, std::string_view label);
  void place_pages(Region& region, const Group& group, Home home) const;

  const Placement& placement_;
  const Geography& geography_;
  std::vector<std::unique_ptr<Allocation>> allocations_;
  std::vector<std::size_t> unused_numbers_;
  std::vector<std::vector<Offer>> offers_;  // For each rank: what other members have made.
};

}  // namespace shmsim::sim
