#include "shmsim/models/memory/cache.hpp"

#include <algorithm>
#include <cassert>
#include <functional>
#include <numeric>

namespace shmsim {
namespace {

constexpr double generations_in_capacity = 8;
constexpr double capacities_remembered = 4;
constexpr Cache::Stamp generations_between_sweeps = 8;

}  // namespace

double Cache::survival(double reuse_distance, double capacity) {
  if (reuse_distance >= capacities_remembered * capacity) return 0;
  const double excess = std::max(0.0, 2 * reuse_distance / capacity - 1);
  return 1 / (1 + excess * excess);
}

// Most data is reused either at once or after everything else, so search from the nearer end.
Cache::Position Cache::find(Stamp stamp) const {
  const Stamp middle = generations_[generations_.size() / 2].first;
  if (stamp < middle) {
    Position found{0, total_bytes_};
    for (; generations_[found.index + 1].first <= stamp; ++found.index) {
      found.reuse_distance -= generations_[found.index].bytes;
    }
    return found;
  }
  Position found{generations_.size(), 0};
  do {
    found.reuse_distance += generations_[--found.index].bytes;
  } while (generations_[found.index].first > stamp);
  return found;
}

double Cache::share_held(Stamp stamp) const {
  const std::size_t distance = is_forgotten(stamp) ? total_bytes_ : find(stamp).reuse_distance;
  return survival(static_cast<double>(distance), capacity_);
}

Cache::Stamp Cache::admit(std::size_t bytes) {
  const auto overflows = [&](std::size_t total) {
    return static_cast<double>(total) * generations_in_capacity > capacity_;
  };
  if (generations_.back().bytes > 0 && overflows(generations_.back().bytes + bytes)) {
    start_generation();
  }
  const Stamp stamp = newest_;
  generations_.back().bytes += bytes;
  total_bytes_ += bytes;
  if (overflows(bytes)) start_generation();  // Too large to count as hot.
  return stamp;
}

void Cache::drop(Stamp stamp, std::size_t bytes) {
  if (is_forgotten(stamp)) return;
  Generation& generation = generations_[find(stamp).index];
  bytes = std::min(bytes, generation.bytes);
  generation.bytes -= bytes;
  total_bytes_ -= bytes;
}

void Cache::start_generation() {
  assert(total_bytes_ == std::transform_reduce(generations_.begin(), generations_.end(),
                                               std::size_t{0}, std::plus{},
                                               std::mem_fn(&Generation::bytes)));
  if (newest_ % generations_between_sweeps == 0) sweep();
  generations_.push_back({++newest_, 0});
}

// Keeps the list short. Merges neighbouring generations that have shrunk, and removes those that
// are certainly evicted.
void Cache::sweep() {
  auto kept = generations_.rbegin();
  std::size_t newer_bytes = kept->bytes;
  for (auto older = kept + 1; older != generations_.rend(); ++older) {
    if (static_cast<double>(newer_bytes) >= capacities_remembered * capacity_) break;
    newer_bytes += older->bytes;
    const std::size_t together = kept->bytes + older->bytes;
    if (static_cast<double>(together) * generations_in_capacity <= capacity_) {
      *kept = {older->first, together};
    } else {
      *++kept = *older;
    }
  }
  generations_.erase(generations_.begin(), kept.base() - 1);
  total_bytes_ = newer_bytes;
}

}  // namespace shmsim
