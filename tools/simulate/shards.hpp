// Splits a sweep into shards of about equal cost. Separate jobs compute the same split.
#pragma once

#include <string_view>
#include <vector>

#include "shmsim/scenarios/sweep/sweep.hpp"

namespace shmsim {

inline constexpr int max_shards = 100'000;

struct Shard {
  int number = 1;  ///< From 1.
  int of = 1;
};

/// `K/N`. Throws InputError.
Shard parse_shard(std::string_view text);

/// For each case, the number of its shard.
std::vector<int> assign_to_shards(const std::vector<Result>& cases, int shards);

}  // namespace shmsim
