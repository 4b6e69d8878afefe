// Estimates what one cache still holds. The estimate for some data follows from its reuse distance:
// the number of distinct bytes that were used since the data's last use.
//
// Uses are grouped into generations of an eighth of the capacity, so a query costs only a short
// scan, however many bytes are involved. Not modelled: sets, ways and prefetchers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace shmsim {

class Cache {
 public:
  /// Identifies the generation in which some bytes were last used.
  using Stamp = std::uint32_t;
  /// The stamp of bytes that were never admitted. They count as older than all admitted bytes.
  static constexpr Stamp at_setup = 0;

  explicit Cache(double capacity_bytes) : capacity_(capacity_bytes) {}

  /// The share of data that survives in a cache. Conflict misses begin at a reuse distance of half
  /// the capacity, and half of the data is lost at the full capacity. Adaptive replacement keeps a
  /// little until four times the capacity.
  static double survival(double reuse_distance, double capacity);

  /// Hot bytes are certain to hit, and using them again does not change the cache's state.
  bool is_hot(Stamp stamp) const { return stamp == newest_; }

  double share_held(Stamp stamp) const;

  /// Records a use of bytes that this cache does not count at present, and returns their stamp.
  Stamp admit(std::size_t bytes);
  /// Stops counting bytes, because they were invalidated or are about to be admitted again.
  void drop(Stamp stamp, std::size_t bytes);

 private:
  struct Generation {
    Stamp first;  // Merged generations span several stamps.
    std::size_t bytes;
  };

  struct Position {
    std::size_t index;
    std::size_t reuse_distance;  // The bytes of that generation and of all newer ones.
  };

  Position find(Stamp stamp) const;
  bool is_forgotten(Stamp stamp) const { return stamp < generations_.front().first; }
  void start_generation();
  void sweep();

  double capacity_;
  std::size_t total_bytes_ = 0;
  Stamp newest_ = at_setup + 1;
  std::vector<Generation> generations_{{newest_, 0}};  // Oldest first.
};

}  // namespace shmsim
