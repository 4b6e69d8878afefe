// The hierarchical collectives: the steps of each, and a check before a job starts that they can
// run.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "shmsim/algorithms/comm/abstract_library.hpp"
#include "shmsim/algorithms/registry.hpp"

namespace shmsim::collectives {

inline constexpr std::string_view hierarchical_name = "hierarchical";

/// The collectives that a hierarchical collective runs as its steps.
struct HierarchySteps {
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

inline constexpr auto hierarchy_steps = [] {
  using enum Collective;
  return std::array<HierarchySteps, collective_names.size()>{{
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

void add_hierarchical(Registry& registry);

/// Checks each step of a call at every level, for ranks at `locations`. Throws InputError if the
/// algorithm of a step refuses its group and has no fall-back. Does nothing unless `choice` is the
/// hierarchical algorithm.
void check_hierarchy(const AbstractLibrary& library, const Choice& choice, const Shape& shape,
                     std::span<const Location> locations);

}  // namespace shmsim::collectives
