#include "shmsim/sim/memory/address_space.hpp"

#include <algorithm>

#include "shmsim/base/errors.hpp"

namespace shmsim::sim {

AddressSpace::AddressSpace(const Placement& placement, const Distances& distances,
                           const MachineParameters& parameters)
    : placement_(placement),
      distances_(distances),
      base_page_(static_cast<std::size_t>(parameters.page_kib) * kib),
      huge_page_(static_cast<std::size_t>(parameters.huge_page_kib) * kib),
      pending_blocks_(placement.size()) {}

// The layouts of shared memory assume pages of `page_bytes`, where a real library asks the kernel.
std::size_t AddressSpace::page_size(std::size_t bytes, Kind kind) const {
  if (kind == Kind::shared) return page_bytes;
  return bytes >= huge_page_ ? std::max(huge_page_, base_page_) : base_page_;
}

void AddressSpace::refuse_address() {
  throw RunError("an access to memory that is not allocated");
}

void AddressSpace::refuse_extent(const Allocation& allocation, std::size_t offset,
                                 std::size_t bytes) {
  throw RunError("an access of {} bytes at offset {} of {}, which has only {}", bytes, offset,
                 allocation.label, allocation.region.bytes);
}

void AddressSpace::refuse_word() {
  throw RunError("a control word is misaligned, or not in shared memory");
}

Bytes AddressSpace::add(std::size_t bytes, Kind kind, std::string label) {
  if (bytes >= max_bytes) {
    throw RunError("a simulated allocation of {} bytes; the limit is {}", bytes, max_bytes - 1);
  }
  Mapping data = kind == Kind::real ? allocate_zeroed(bytes) : Mapping{};
  if (unused_numbers_.empty()) {
    if (allocations_.size() == max_allocations) {
      throw RunError("a simulation can hold {} allocations at a time", max_allocations);
    }
    unused_numbers_.push_back(allocations_.size());
    allocations_.emplace_back();
  }
  const std::size_t number = unused_numbers_.back();
  unused_numbers_.pop_back();
  const std::uintptr_t address =
      static_cast<std::uintptr_t>(kind) * kind_bytes + number * max_bytes;
  allocations_[number] =
      std::make_unique<Allocation>(Allocation{Region(bytes, page_size(bytes, kind)), address,
                                              std::move(data), std::nullopt, std::move(label)});
  return {pointer_to({address}), bytes};
}

Bytes AddressSpace::allocate(int rank, std::size_t bytes, Content content) {
  return add(bytes, content == Content::real ? Kind::real : Kind::timing_only,
             fmt::format("a buffer of rank {}", rank));
}

Allocation& AddressSpace::add_shared(RangeModel& node, std::size_t bytes, std::string_view label) {
  const Bytes pages = add(round_up(bytes, page_bytes), Kind::shared, std::string(label));
  Allocation& allocation = *find(pages.data(), 0).allocation;
  allocation.directory.emplace(allocation.region, node, distances_);
  return allocation;
}

Bytes AddressSpace::allocate_for_card(RangeModel& node, std::size_t bytes, int numa) {
  Allocation& allocation = add_shared(node, bytes, "the card's completion counts");
  RangeModel::touch_pages({allocation.region, 0, allocation.region.bytes}, {.numa = numa});
  return {pointer_to({allocation.address}), bytes};
}

Bytes AddressSpace::allocate_shared(RangeModel& node, int rank, const Group& group,
                                    std::size_t bytes, Home home, std::string_view label) {
  auto& pending = pending_blocks_[rank];
  const auto created = std::ranges::find(pending, group.context(), &PendingBlock::context);
  if (created != pending.end()) {
    const Bytes block = created->block;
    pending.erase(created);
    if (block.size() != bytes) {
      throw RunError("rank {} asks for {} shared bytes for {}, and another for {}", rank, bytes,
                     label, block.size());
    }
    return block;
  }

  Allocation& allocation = add_shared(node, bytes, label);
  const Bytes block{pointer_to({allocation.address}), bytes};
  allocation.holders = group.size();
  if (bytes > 0) place_pages(allocation.region, group, home);
  for (int member = 0; member < group.size(); ++member) {
    const int other = group.job_rank(member);
    if (placement_[other].node != placement_[rank].node) {
      throw RunError("ranks {} and {} are on different nodes, and cannot share {}", rank, other,
                     label);
    }
    if (other != rank) pending_blocks_[other].push_back({group.context(), block});
  }
  return block;
}

void AddressSpace::place_pages(Region& region, const Group& group, Home home) const {
  const auto location = [&](int member) { return placement_[group.job_rank(member)]; };
  switch (home.policy) {
    case Home::Policy::first_touch: break;
    case Home::Policy::member:
      RangeModel::populate({region, 0, region.bytes}, location(home.member));
      break;
    case Home::Policy::partitioned: {
      const std::size_t part = round_up(divide_up(region.bytes, group.size()), page_bytes);
      for (std::size_t begin = 0; begin < region.bytes; begin += part) {
        RangeModel::populate({region, begin, std::min(begin + part, region.bytes)},
                             location(static_cast<int>(begin / part)));
      }
      break;
    }
    case Home::Policy::interleaved: {
      std::vector<int> numa_nodes(group.size());
      for (int member = 0; member < group.size(); ++member) {
        numa_nodes[member] = location(member).numa;
      }
      region.interleave(std::move(numa_nodes));
      break;
    }
  }
}

void AddressSpace::deallocate(Bytes block) {
  if (block.data() == nullptr) return;
  const std::size_t number = number_of(bits_of(block.data()));
  if (--allocations_[number]->holders > 0) return;
  allocations_[number].reset();
  unused_numbers_.push_back(number);
}

}  // namespace shmsim::sim
