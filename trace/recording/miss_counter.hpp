// Counts the bytes that a rank fetches from memory, with a hardware counter.
#pragma once

#include <cstdint>
#include <optional>

#include "shmsim/base/posix.hpp"

namespace shmsim::recording {

/// It covers the thread that opens it, and the threads that this one starts later.
class MissCounter {
 public:
  /// Returns a counter of the last-level cache's misses, if the kernel grants one that is right.
  static std::optional<MissCounter> open();
  /// Opens an event of perf_event_open(2), whether or not it counts misses.
  static std::optional<MissCounter> open(std::uint32_t type, std::uint64_t config);

  /// The size of the cache whose misses are counted, or 0 if it is not known.
  static std::uint64_t cache_bytes();

  /// The bytes since the last call, at a line for each count. Returns nothing if the kernel gave
  /// the counter to another user for most of that time.
  std::optional<std::uint64_t> lap();

  /// On some processors the generic events leave out prefetches, or count the misses of an inner
  /// cache. So this tries the counter on reads from memory, and on reads from the L3.
  bool counts_memory_traffic();

 private:
  struct Values {
    std::uint64_t count = 0;
    std::uint64_t enabled_ns = 0;
    std::uint64_t running_ns = 0;
  };

  explicit MissCounter(Descriptor event) : event_(std::move(event)) {}

  Descriptor event_;
  Values last_;
};

}  // namespace shmsim::recording
