// The tags of the messages that a replay adds to the application's. They lie far below those of
// blocking collectives, and each kind has a range of its own.
#pragma once

#include <cstdint>

namespace shmsim {

enum class TagRange : std::uint8_t { packing = 1, neighbourhood, nonblocking, persistent };

constexpr int internal_tag(TagRange range, std::uint64_t number = 0) {
  constexpr int tags = 1 << 28;
  return -static_cast<int>(range) * tags - static_cast<int>(number % tags);
}

}  // namespace shmsim
