// The steps of each hierarchical collective.
#pragma once

#include <array>
#include <optional>

#include "shmsim/algorithms/registry.hpp"

namespace shmsim::collectives {

inline constexpr std::string_view hierarchical_name = "hierarchical";

/// The collectives that a hierarchical collective runs as its steps.
struct Recipe {
  using enum Collective;

  Collective collective;
  Collective within;
  std::optional<Collective> back;
  std::string_view fallback;

  static constexpr Parameter step(std::string_view key, std::string_view help, Collective which) {
    return {.name = key,
            .help = help,
            .preset = "auto",
            .kind = Parameter::Kind::algorithm,
            .step = which};
  }
  /// Groups may differ in size, so their leaders need the form whose blocks may vary.
  Collective across() const { return scatters_result(collective) ? reduce_scatter : collective; }
  /// A scan gives each group the prefix of the ranks before it, so its groups must not interleave.
  bool is_prefix() const { return collective == scan || collective == exscan; }

  Parameter within_step() const {
    return step("within", "The algorithm within each group", within);
  }
  Parameter across_step() const {
    return step("across", "The algorithm across the leaders of the last level", across());
  }
  Parameter back_step() const {
    return step("back",
                back == bcast ? "The bcast of the result within each group"
                              : "The scatter of the result within each group",
                *back);
  }
};

inline constexpr auto recipes = [] {
  using enum Collective;
  return std::array<Recipe, collective_names.size()>{{
      {barrier, barrier, {}, "bruck"},
      {bcast, bcast, {}, "binomial"},
      {reduce, reduce, {}, "in-order_binary"},
      {allreduce, reduce, bcast, "recursive_doubling"},
      {gather, gather, {}, "basic_linear"},
      {scatter, scatter, {}, "linear_nb"},
      {allgather, gather, bcast, "ring"},
      {alltoall, gather, scatter, "linear"},
      {reduce_scatter, reduce, scatter, "recursive_doubling"},
      {scan, scan, bcast, "recursive_doubling"},
      {reduce_scatter_block, reduce, scatter, "recursive_doubling"},
      {exscan, exscan, bcast, "recursive_doubling"},
  }};
}();

}  // namespace shmsim::collectives
