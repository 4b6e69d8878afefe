// A sample of the memory that a rank's computation touches. A stretch is the computation between
// two MPI calls. Few stretches can be sampled, so each sample stands for all those of its kind.
#pragma once

#include <bit>
#include <compare>

#include "shmsim/trace/recording/event.hpp"

namespace shmsim::recording {

/// Stretches are of one kind if the same function ends them, and their times are within one power
/// of two. All short stretches are of the default kind.
struct StretchKind {
  static constexpr Nanoseconds shortest{1 << 16};

  static StretchKind of(std::uint32_t function, Nanoseconds time) {
    if (time < shortest) return {};
    return {function, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(time.count())))};
  }

  bool is_short() const { return magnitude == 0; }
  auto operator<=>(const StretchKind&) const = default;

  std::uint32_t function = 0;
  int magnitude = 0;
};

/// A spot's window is this long, plus half of what the rank computed while its pages were walked.
inline constexpr Nanoseconds spot_window = std::chrono::milliseconds(2);

/// A recording stores these members in this order.
struct Sample {
  StretchKind kind() const {
    return StretchKind::of(static_cast<std::uint32_t>(function), Nanoseconds(stretch_ns));
  }
  /// Whether its window is only a part of its stretch.
  bool is_spot() const { return window_ns < stretch_ns; }

  std::uint64_t function = 0;
  std::uint64_t stretch_ns = 0;  ///< 0 for a run of short stretches.
  std::uint64_t window_ns = 0;   ///< The CPU time in which the pages were touched.
  /// What the marking of the pages added to that time. It is 0 if it is not known, and is then part
  /// of `window_ns`.
  std::uint64_t delay_ns = 0;
  std::uint64_t touched_bytes = 0;
  /// What the rank touches before it returns to those bytes.
  std::uint64_t working_set_bytes = 0;
};

using SampleValues = std::array<std::uint64_t, sizeof(Sample) / sizeof(std::uint64_t)>;

inline void add_sample(Event& event, const Sample& sample) {
  const auto values = std::bit_cast<SampleValues>(sample);
  event.samples.insert(event.samples.end(), values.begin(), values.end());
}

template <class Visit>
void for_each_sample(const Event& event, Visit visit) {
  SampleValues values{};
  for (std::size_t index = 0; index < event.samples.size(); ++index) {
    values[index % values.size()] = event.samples[index];
    if ((index + 1) % values.size() == 0) visit(std::bit_cast<Sample>(values));
  }
}

}  // namespace shmsim::recording
