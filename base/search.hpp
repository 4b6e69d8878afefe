// Searching and prefetching for the simulator's hottest loops.
#pragma once

#include <cstddef>
#include <iterator>

#include "shmsim/base/units.hpp"

namespace shmsim {

/// Like `std::ranges::partition_point`, but without branches, which a binary search mispredicts
/// half of the time.
template <class Range, class Predicate>
auto first_not(Range& sorted, Predicate holds) {
  auto first = std::begin(sorted);
  std::size_t count = std::size(sorted);
  if (count == 0) return first;
  while (count > 1) {
    const std::size_t half = count / 2;
    first += holds(first[half]) ? half : 0;
    count -= half;
  }
  return first + (holds(*first) ? 1 : 0);
}

/// Asks the host to load all of an object into its cache.
template <class Object>
void prefetch_object(const Object& object) {
  const auto* bytes = reinterpret_cast<const std::byte*>(&object);
  for (std::size_t at = 0; at < sizeof(Object); at += line_bytes) __builtin_prefetch(bytes + at);
  __builtin_prefetch(bytes + sizeof(Object) - 1);
}

}  // namespace shmsim
