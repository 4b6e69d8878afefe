// Measures the current latency between the cores of two processes, by a ping-pong on cache lines.
// This header depends on nothing else in shmsim, so that the MPI program that shmsim is compared
// with can use it too.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>

namespace shmsim::native {

/// An instance must lie in memory that both processes share.
class CoreLatency {
 public:
  /// Both processes call this together, as sides 0 and 1. Returns the time that a store takes to
  /// reach the other core.
  double one_way_ns(int side) {
    using Clock = std::chrono::steady_clock;
    Clock::duration fastest = Clock::duration::max();
    for (int batch = 0; batch < batches; ++batch) {
      const Clock::time_point start = Clock::now();
      for (Line& line : lines_) {
        while (static_cast<int>(line.count.load(std::memory_order_acquire) % 2) != side) {
        }
        line.count.store(line.count.load(std::memory_order_relaxed) + 1, std::memory_order_release);
        while (side == 0 && line.count.load(std::memory_order_acquire) % 2 != 0) {
        }
      }
      fastest = std::min(fastest, Clock::now() - start);
    }
    return std::chrono::duration<double, std::nano>(fastest).count() / (2 * lines);
  }

  /// Addresses and interrupts change the latency by less than this factor, and a move to another
  /// cache or die changes it by more.
  static constexpr double factor_of_a_move = 1.7;

  /// Whether two latencies indicate the same distance.
  static bool is_alike(double one_ns, double other_ns) {
    return std::max(one_ns, other_ns) < factor_of_a_move * std::min(one_ns, other_ns);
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
