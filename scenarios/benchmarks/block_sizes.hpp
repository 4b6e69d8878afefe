// The sizes of the blocks in the vector forms of collectives, such as gatherv.
#pragma once

#include "shmsim/scenarios/benchmarks/payload.hpp"

namespace shmsim {

enum class BlockSizes : std::uint8_t {
  even,
  skewed,   ///< They grow with the rank, from almost nothing to almost twice the mean.
  outlier,  ///< Each has half the mean, except for the last rank's, which has the rest.
};

inline constexpr Parameter block_sizes{
    .name = "blocks",
    .help =
        "The blocks of a vector collective: equal, growing with the rank, or one with half "
        "of all bytes",
    .preset = "even",
    .kind = Parameter::Kind::word,
    .words = "even|skewed|outlier"};

/// Returns a `CallSpec::block_bytes` whose blocks have exactly the given mean. A block's size
/// depends on its receiver if it has only one, and otherwise on its sender.
inline auto blocks_with_mean(BlockSizes sizes, std::size_t mean_bytes, std::size_t ranks) {
  const auto bytes_before = [=](std::size_t rank) {
    if (sizes == BlockSizes::even || rank == ranks) return mean_bytes * rank;
    return sizes == BlockSizes::skewed ? mean_bytes * rank / ranks * rank : mean_bytes * rank / 2;
  };
  return [=](int from, int to) {
    const std::size_t rank = to != CallSpec::everyone ? to : from;
    return bytes_before(rank + 1) - bytes_before(rank);
  };
}

}  // namespace shmsim
