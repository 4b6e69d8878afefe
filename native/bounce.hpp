// How far apart two processes' cores are right now. It needs nothing else of ours, so that the MPI
// program that we are compared with uses it too.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>

namespace shmsim::native {

/// Lies in memory that both processes share.
class Bounce {
 public:
  /// Both call this together, as players 0 and 1. Returns the time for a store to be seen.
  double one_way_ns(int player) {
    using Clock = std::chrono::steady_clock;
    Clock::duration fastest = Clock::duration::max();
    for (int batch = 0; batch < batches; ++batch) {
      const Clock::time_point start = Clock::now();
      for (Line& line : lines_) {
        while (static_cast<int>(line.count.load(std::memory_order_acquire) % 2) != player) {
        }
        line.count.store(line.count.load(std::memory_order_relaxed) + 1, std::memory_order_release);
        while (player == 0 && line.count.load(std::memory_order_acquire) % 2 != 0) {
        }
      }
      fastest = std::min(fastest, Clock::now() - start);
    }
    return std::chrono::duration<double, std::nano>(fastest).count() / (2 * lines);
  }

  /// Addresses and interrupts move the time by less, and a change of cache or die by more.
  static bool is_alike(double one_ns, double other_ns) {
    return std::max(one_ns, other_ns) < 1.7 * std::min(one_ns, other_ns);
  }

 private:
  static constexpr int batches = 8;
  static constexpr std::size_t lines = 16;

  struct alignas(256) Line {
    std::atomic<std::uint64_t> count;
  };
  std::array<Line, lines> lines_{};
};

}  // namespace shmsim::native
