// The address space that all simulated ranks share.
//
// A simulated address holds the allocation's kind and number above the offset, in bits that no real
// pointer uses. Finding the allocation therefore takes only a shift, and timing-only memory takes
// no space. Code that bypasses the transport faults at once, instead of costing no simulated time.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "shmsim/algorithms/transport/group.hpp"
#include "shmsim/sim/memory/memory_ref.hpp"

namespace shmsim::sim {

class AddressSpace {
 public:
  enum class Kind : std::uint8_t { variable, real, timing_only, shared };

  static std::uintptr_t bits_of(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address);
  }
  static Kind kind_of(const void* address) {
    return static_cast<Kind>(bits_of(address) / kind_bytes);
  }

  AddressSpace(const Placement& placement, const Distances& distances,
               const MachineParameters& parameters);

  std::size_t base_page() const { return base_page_; }
  /// The bytes of an allocation that one page table maps. A table fills one base page.
  std::size_t bytes_of_page_table(const Allocation& allocation) const {
    return base_page_ / sizeof(std::uint64_t) * std::max(allocation.region.page, base_page_);
  }

  Bytes allocate(int rank, std::size_t bytes, Content content);
  /// Does not block. The first member to call creates the allocation, and later members receive the
  /// same one.
  Bytes allocate_shared(RangeModel& node, int rank, const Group& group, std::size_t bytes,
                        Home home, std::string_view label);
  /// Allocates memory that a network card shares with the ranks of its node. It lives until the
  /// simulation ends.
  Bytes allocate_for_card(RangeModel& node, std::size_t bytes, int numa);
  void deallocate(Bytes block);

  /// All ranks share one address space, so a remote address is a local one.
  static std::byte* pointer_to(RemoteAddress address) {
    return reinterpret_cast<std::byte*>(address.bits);  // NOLINT(performance-no-int-to-ptr)
  }

  /// Throws RunError if the bytes are not all inside one live allocation.
  [[gnu::always_inline]] MemoryRef find(const void* address, std::size_t bytes) const {
    if (kind_of(address) == Kind::variable) {
      return {nullptr, 0, static_cast<std::byte*>(const_cast<void*>(address))};
    }
    const std::size_t offset = bits_of(address) % max_bytes;
    Allocation& allocation = allocation_at(bits_of(address), bytes);
    return {&allocation, offset, allocation.data ? allocation.data.get() + offset : nullptr};
  }

  /// Throws RunError unless the word is aligned, and in shared memory.
  static LineRef word_ref(const Word* word) {
    if (kind_of(word) != Kind::shared || bits_of(word) % alignof(Word) != 0) refuse_word();
    return {bits_of(word)};
  }

  /// Returns the line at that address, or null if the directory does not track it.
  Line* line_at(LineRef& at) const {
    const std::size_t offset = at.address % max_bytes;
    if (at.line == nullptr || at.line->index != offset / line_bytes) {
      at.line = allocation_at(at.address, 1).directory->find(offset);
    }
    return at.line;
  }

 private:
  static constexpr std::size_t max_bytes = std::size_t{1} << 40;
  static constexpr std::uintptr_t kind_bytes = std::uintptr_t{1} << 62;
  static constexpr std::size_t max_allocations = kind_bytes / max_bytes;

  struct PendingBlock {
    std::uint32_t context;
    Bytes block;
  };

  static std::size_t number_of(std::uintptr_t bits) { return bits % kind_bytes / max_bytes; }

  Allocation& allocation_at(std::uintptr_t bits, std::size_t bytes) const {
    const std::size_t number = number_of(bits);
    const std::size_t offset = bits % max_bytes;
    Allocation* allocation = number < allocations_.size() ? allocations_[number].get() : nullptr;
    if (allocation == nullptr || allocation->address != bits - offset) refuse_address();
    if (offset + bytes > allocation->region.bytes) refuse_extent(*allocation, offset, bytes);
    return *allocation;
  }

  [[noreturn]] static void refuse_address();
  [[noreturn]] static void refuse_extent(const Allocation& allocation, std::size_t offset,
                                         std::size_t bytes);
  [[noreturn]] static void refuse_word();
  std::size_t page_size(std::size_t bytes, Kind kind) const;
  Bytes add(std::size_t bytes, Kind kind, std::string label);
  Allocation& add_shared(RangeModel& node, std::size_t bytes, std::string_view label);
  void place_pages(Region& region, const Group& group, Home home) const;

  const Placement& placement_;
  const Distances& distances_;
  std::size_t base_page_;
  std::size_t huge_page_;
  std::vector<std::unique_ptr<Allocation>> allocations_;
  std::vector<std::size_t> unused_numbers_;
  // For each rank, the shared allocations that other members have created and that it has not asked
  // for yet.
  std::vector<std::vector<PendingBlock>> pending_blocks_;
};

}  // namespace shmsim::sim
