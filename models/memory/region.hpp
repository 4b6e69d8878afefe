// What the models know about one allocation.
#pragma once

#include <cstdint>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "shmsim/base/units.hpp"
#include "shmsim/models/memory/cache.hpp"
#include "shmsim/models/memory/interval_map.hpp"

namespace shmsim {

/// The caches that have had a run of bytes since it was last written.
struct Copies {
  struct Holder {
    int cache;
    Cache::Stamp stamp;
  };
  using Holders = boost::container::small_vector<Holder, 2>;  // In order of cache.
  static constexpr int nobody = -1;

  Holders cores;
  Holders l3s;
  int writer = nobody;  ///< A core. Its L3 supplies other L3s; without one, memory does.
  bool used = false;    ///< Since it was set up.
};

struct Region {  // NOLINT(bugprone-exception-escape): as IntervalMap
  // In place of a NUMA node.
  static constexpr int untouched = -1;    ///< The pages do not exist yet.
  static constexpr int interleaved = -2;  ///< They are dealt out in turn to `interleaved_homes`.
  static constexpr int several = -3;      ///< For `only_home`, if they are on several.

  explicit Region(std::size_t size)
      : bytes(size), copies(size, {}), homes(size, untouched), untouched_bytes(size) {}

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
  IntervalMap<Copies> copies;
  IntervalMap<int> homes;
  std::vector<int> interleaved_homes;
  // These two spare most copies a look at `homes`.
  std::size_t untouched_bytes;
  int only_home = untouched;  ///< Of all pages that exist, or `several`.
};

}  // namespace shmsim
