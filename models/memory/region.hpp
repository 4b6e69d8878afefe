// What the models know about one allocation.
#pragma once

#include <cstdint>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "shmsim/base/units.hpp"
#include "shmsim/models/memory/cache.hpp"
#include "shmsim/models/memory/interval_map.hpp"
#include "shmsim/models/memory/remote_reads.hpp"

namespace shmsim {

/// The caches that have held a run of bytes since it was last written.
struct RangeState {
  struct Holder {
    int cache;
    Cache::Stamp stamp;
  };
  using Holders = boost::container::small_vector<Holder, 2>;  // Sorted by cache.
  static constexpr int nobody = -1;

  /// Where `cache` is among the holders, or else where it belongs.
  static auto position_of(auto& holders, int cache) {
    return first_not(holders, [&](const Holder& holder) { return holder.cache < cache; });
  }

  Holders cores;
  Holders l3s;
  /// The core that wrote last. Its L3 supplies other L3s. If there is no writer, memory does.
  int writer = nobody;
  bool used = false;  ///< Written since it was set up.
  RemoteReads remote_reads;
  /// The writer had used this many bytes, plus a byte's offset, when it wrote that byte.
  std::int64_t written_after = 0;
};

struct Region {  // NOLINT(bugprone-exception-escape): as IntervalMap
  // Special values that stand in for a NUMA node.
  static constexpr int untouched = -1;  ///< The pages do not exist yet.
  /// The pages are spread round robin over `interleaved_homes`.
  static constexpr int interleaved = -2;
  static constexpr int several = -3;  ///< For `only_home`: the pages are on several NUMA nodes.

  Region(std::size_t size, std::size_t page_size)
      : bytes(size),
        page(page_size),
        states(size, {}),
        homes(size, untouched),
        untouched_bytes(size) {}

  void interleave(std::vector<int> numa_nodes) {
    homes = {bytes, interleaved};
    interleaved_homes = std::move(numa_nodes);
    untouched_bytes = 0;
    only_home = several;
  }

  int home_of(std::size_t offset) const {
    const int home = homes.at(offset);
    if (home != interleaved) return home;
    return interleaved_homes[offset / page_bytes % interleaved_homes.size()];
  }

  std::size_t bytes;
  std::size_t page;  ///< The bytes that one fault provides, and one pin holds.
  IntervalMap<RangeState> states;
  IntervalMap<int> homes;
  std::vector<int> interleaved_homes;
  // These two summarise `homes`, so that most copies need not search it.
  std::size_t untouched_bytes;
  int only_home = untouched;  ///< The NUMA node of all existing pages, or `several`.
};

}  // namespace shmsim
