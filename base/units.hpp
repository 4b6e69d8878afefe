// The units of time and size that all folders use.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace shmsim {

/// Whole picoseconds, so that a simulation repeats bit for bit. The range is 106 days.
using Duration = std::chrono::duration<std::int64_t, std::pico>;

/// The clock whose zero is the start of a job.
struct JobClock {};
using Instant = std::chrono::time_point<JobClock, Duration>;

constexpr Duration picoseconds(double count) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and llround is a library call
  return Duration{static_cast<std::int64_t>(count + 0.5)};
}

constexpr Duration nanoseconds(double count) {
  return picoseconds(count * 1e3);
}

constexpr Duration scaled(Duration duration, double factor) {
  return picoseconds(static_cast<double>(duration.count()) * factor);
}

constexpr double in_nanoseconds(Duration duration) {
  return static_cast<double>(duration.count()) / 1e3;
}

constexpr double in_microseconds(Duration duration) {
  return static_cast<double>(duration.count()) / 1e6;
}

/// A cost in core cycles. Its duration depends on the core's clock frequency.
struct Cycles {
  double count = 0;
};

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;
inline constexpr std::size_t gib = 1024 * mib;
inline constexpr std::size_t line_bytes = 64;
inline constexpr std::size_t page_bytes = 4 * kib;

constexpr std::size_t divide_up(std::size_t value, std::size_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
  return divide_up(value, multiple) * multiple;
}

}  // namespace shmsim
