// What one cache still holds, judged by reuse distance: the distinct bytes used since.
//
// Uses are grouped into generations of an eighth of the capacity, so an answer costs a short scan
// however many bytes are involved. Not modelled: sets, ways and prefetchers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace shmsim {

class Cache {
 public:
  /// Says when some bytes were last used.
  using Stamp = std::uint32_t;
  /// Of bytes that were never admitted, and are older than all that were.
  static constexpr Stamp at_setup = 0;

  explicit Cache(double capacity_bytes) : capacity_(capacity_bytes) {}

  /// The share of data that survives in a cache. Conflicts set in at half the capacity, half is
  /// lost at the capacity, and adaptive replacement keeps a little until four times that.
  static double survival(double reuse_distance, double capacity);

  /// Such bytes are certain to hit, and using them again changes nothing.
  bool is_hot(Stamp stamp) const { return stamp == newest_; }

  double share_held(Stamp stamp) const;

  /// Notes a use of bytes that are not accounted for here.
  Stamp admit(std::size_t bytes);
  /// Stops accounting for bytes: they were invalidated, or are about to be admitted anew.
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
