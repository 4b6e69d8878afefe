// The parameters that every operation has: the conditions under which its calls are made.
#pragma once

#include <array>
#include <random>

#include "shmsim/models/machine/topology.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"

namespace shmsim {

inline constexpr Parameter skew_ns{.name = "skew_ns",
                                   .help = "Ranks enter each call up to this late, by --seed",
                                   .preset = "0",
                                   .kind = Parameter::Kind::count,
                                   .max = 1'000'000'000};

/// Its largest value stands for `all`.
inline constexpr Parameter streaming_cores{
    .name = "streaming_cores",
    .help = "Another job streams through memory on this many free cores of a node, or on all",
    .preset = "0",
    .kind = Parameter::Kind::count,
    .max = max_threads};

inline constexpr std::array conditions{skew_ns, streaming_cores};

/// Whether the benchmark runs as published ones do: with no added skew, and alone on its node.
inline bool has_usual_conditions(const Benchmark& benchmark) {
  return std::ranges::all_of(conditions,
                             [&](const Parameter& one) { return value_in(benchmark, one) == 0; });
}

/// How late one rank enters each call. The delays are independent and uniform.
class ArrivalDelays {
 public:
  ArrivalDelays(const Benchmark& benchmark, int rank)
      : most_(nanoseconds(static_cast<double>(value_in(benchmark, skew_ns)))) {
    if (!any()) return;
    std::seed_seq seeds{benchmark.seed, benchmark.seed >> 32, static_cast<std::uint64_t>(rank)};
    random_.seed(seeds);
  }

  bool any() const { return most_ > Duration{}; }

  // The standard's distributions give other numbers with each standard library.
  Duration next() {
    return scaled(most_, static_cast<double>(random_()) / std::minstd_rand::max());
  }

 private:
  Duration most_;
  std::minstd_rand random_;
};

}  // namespace shmsim
