#include "buffer.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace random_calls {
namespace {

/// Elements before the first block and after the last, which no call may touch.
constexpr int margin = 16;

}  // namespace

Buffer::Buffer(const BufferPlan& plan, Random random) : element_(plan.element) {
  for (const int length : plan.lengths) {
    if (types_.empty() || plan.layout == Layout::typed) {
      if (plan.types) {
        const Random type = plan.types->fork(types_.size());
        const int size = plan.type_size.value_or(draw_type_size(plan.granule, type.fork(0)));
        types_.emplace_back(element_, size, plan.limits, type);
      } else {
        types_.emplace_back(element_);
      }
    }
    blocks_.push_back({&types_.back().map(), length});
    arguments_.counts.push_back(length / types_.back().map().elements());
  }
  const std::ptrdiff_t end = place_blocks(plan.layout, random);
  // Buffers differ in their background, so that a gap which is copied from another shows.
  actual_.assign((end + margin) * element_.extent, static_cast<std::byte>(128 + random.below(127)));
  expected_ = actual_;

  arguments_.address = &actual_[origin_ * element_.extent];
  arguments_.bottom = plan.bottom;
  for (Datatype& type : types_) {
    if (plan.bottom) type.make_absolute(arguments_.address);
    arguments_.types.push_back(type.handle());
    arguments_.description += (&type == &types_.front() ? "" : " | ") + type.name();
  }
  arguments_.count = arguments_.counts.front();
  arguments_.type = arguments_.types.front();
}

/// Sets the origin and the displacements, and returns the end of the last block.
std::ptrdiff_t Buffer::place_blocks(Layout layout, Random& random) {
  const bool scattered = layout != Layout::consecutive && !random.one_in(3);
  std::vector<std::size_t> order(blocks_.size());
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t i = 1; scattered && i < order.size(); ++i) {
    std::swap(order[i], order[random.below(i + 1)]);
  }
  std::ptrdiff_t end = margin + random.below(4);
  for (const std::size_t i : order) {
    const TypeMap& map = *blocks_[i].map;
    if (scattered && random.one_in(2)) end += map.extent;
    blocks_[i].start = end - map.lower_bound;
    end += std::ptrdiff_t{arguments_.counts[i]} * map.extent;
  }
  // The blocks that lie before the first one get negative displacements.
  origin_ = blocks_[random.one_in(2) ? 0 : order.front()].start;
  if (layout == Layout::consecutive) return end;
  for (const Block& block : blocks_) {
    const auto distance = static_cast<int>(block.start - origin_);
    arguments_.displacements.push_back(layout == Layout::typed ? distance * element_.extent
                                                               : distance / block.map->extent);
  }
  return end;
}

std::size_t Buffer::byte_of(const Block& block, int index) const {
  return (block.start + block.map->position(index)) * element_.extent;
}

void Buffer::store(std::vector<std::byte>& memory, int block, const Values& values, int first,
                   int length) {
  for (int i = 0; i < length; ++i) {
    std::byte* const element = &memory[byte_of(blocks_[block], i)];
    const Value& value = values[(first + i) % values.size()];
    for (std::size_t part = 0; const Field& field : element_.fields) {
      field.store(element + field.offset, value[part++]);
    }
  }
}

void Buffer::fill(int block, const Values& values) {
  store(actual_, block, values, 0, blocks_[block].length);
  expect(block, values);
}

void Buffer::expect(int block, const Values& values, int first, int length) {
  store(expected_, block, values, first, length);
}

std::optional<std::string> Buffer::check() {
  if (actual_ == expected_) return std::nullopt;
  for (std::size_t number = 0; number < blocks_.size(); ++number) {
    const Block& block = blocks_[number];
    for (int i = 0; i < block.length; ++i) {
      for (const Field& field : element_.fields) {
        const std::size_t at = byte_of(block, i) + field.offset;
        if (i < block.defined && !field.equal(&actual_[at], &expected_[at])) {
          return "element " + std::to_string(i) + " of block " + std::to_string(number) +
                 " is wrong";
        }
        std::memcpy(&expected_[at], &actual_[at], field.bytes);
      }
    }
  }
  const auto changed = std::ranges::mismatch(actual_, expected_).in1;
  if (changed == actual_.end()) return std::nullopt;
  return "byte " + std::to_string(changed - actual_.begin() - origin_ * element_.extent) +
         ", which is outside the type map, has changed";
}

}  // namespace random_calls
