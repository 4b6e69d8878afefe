// The memory traffic of one rank's computation, for caches of any size. It comes from the rank's
// samples, each of which stands for the stretches of its kind.
#pragma once

#include <map>
#include <optional>

#include "shmsim/base/units.hpp"
#include "shmsim/trace/recording/sample.hpp"

namespace shmsim {

/// What a user states in place of the recorded values.
struct StatedTraffic {
  std::optional<double> gbps;  ///< Of each rank, in a second of its recorded computation.
  std::optional<double> working_set_bytes;
};

/// The caches of a rank's cores together.
struct RankCaches {
  /// Pages cannot resolve less, since those of code, stack and heap are mostly used only in part.
  static constexpr double least_bytes_of_core = 2 * mib;

  double own_bytes = 0;
  double all_bytes = 0;  ///< With its share of the L3s.
};

/// What a stretch of computation does with memory.
struct StretchTraffic {
  double touched_bytes = 0;
  double moved_bytes = 0;   ///< Into the cores' own caches.
  double memory_bytes = 0;  ///< The part of that which no L3 holds.
};

/// The same for all stretches of one kind, in bytes a nanosecond.
struct TrafficRates {
  StretchTraffic in(const recording::Event& event) const;

  double most_touched_bytes = 0;
  double moved = 0;
  double memory = 0;
  /// What the samples say of the cache whose misses a counter gives. Empty if the user overrides
  /// it.
  std::optional<double> past_counted_cache;
};

class TrafficProfile {
 public:
  /// `counted_cache_bytes` is the size of the cache whose misses the events hold.
  explicit TrafficProfile(std::uint64_t threads = 1, std::uint64_t counted_cache_bytes = 0)
      : threads_(static_cast<double>(threads)),
        counted_cache_bytes_(static_cast<double>(counted_cache_bytes)) {}

  /// Takes each of the rank's events. Throws InputError.
  void add(const recording::Event& event);

  bool is_sampled() const { return samples_ > 0; }
  bool is_counted() const { return is_counted_; }
  /// Whether the rank computed for too short a time to be sampled, or to need much.
  bool is_brief() const;

  TrafficRates rates(recording::StretchKind kind, const RankCaches& caches,
                     const StatedTraffic& stated) const;
  /// The bytes that all stretches move into the cores, and the most that one of them touches.
  StretchTraffic total(const StatedTraffic& stated = {}) const;

 private:
  /// An even selection of bounded size from a sequence of samples.
  struct Selection {
    void add(const recording::Sample& sample);

    std::vector<recording::Sample> kept;
    std::uint64_t seen = 0;
    std::uint64_t stride = 1;
  };

  struct Kind {
    Selection whole;
    Selection spots;
    // The sums over its stretches, without and with a counter.
    recording::Nanoseconds uncounted_time{};
    recording::Nanoseconds counted_time{};
    std::uint64_t counted_bytes = 0;
  };

  /// Computes a quantity from a sample.
  template <class Of>
  std::optional<double> estimate(recording::StretchKind kind, Of of) const;
  template <class Of>
  double estimate_or_mean(recording::StretchKind kind, Of of) const;
  double rate_of(const recording::Sample& sample) const;
  double least_rate_of(recording::Sample spot) const;

  double threads_;
  double counted_cache_bytes_;
  std::map<recording::StretchKind, Kind> kinds_;
  std::uint64_t samples_ = 0;
  bool is_counted_ = false;
  // Over the samples whose delay stands out from the noise.
  double delay_ns_ = 0;
  double delayed_bytes_ = 0;
};

}  // namespace shmsim
