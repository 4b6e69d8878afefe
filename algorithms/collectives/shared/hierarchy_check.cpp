#include <algorithm>

#include "shmsim/algorithms/collectives/shared/groups.hpp"
#include "shmsim/algorithms/collectives/shared/hierarchy.hpp"
#include "shmsim/base/errors.hpp"

namespace shmsim::collectives {
namespace {

using enum Collective;
using Locations = std::vector<Location>;

Locations locations_of(std::span<const int> ranks, std::span<const Location> locations) {
  Locations some;
  for (const int rank : ranks) some.push_back(locations[rank]);
  return some;
}

Shape shape_of_step(Shape shape, Collective collective, std::size_t bytes,
                    std::span<const Location> locations) {
  shape.collective = collective;
  shape.bytes = bytes;
  shape.ranks = static_cast<int>(locations.size());
  const Spread spread = Spread::of(shape.ranks, [&](int rank) { return locations[rank]; });
  shape.span = spread.span;
  shape.nodes = spread.nodes;
  return shape;
}

std::size_t bytes_within(const Shape& shape) {
  return shape.collective == alltoall ? shape.bytes * shape.ranks : shape.bytes;
}

std::size_t bytes_back(const Shape& shape) {
  if (scatters_result(shape.collective)) return shape.bytes / shape.ranks;
  return shape.collective == allgather ? shape.bytes * shape.ranks : bytes_within(shape);
}

std::size_t bytes_across(const Shape& shape, const Groups& groups) {
  const std::size_t members = shape.ranks / groups.count();
  switch (shape.collective) {
    case gather:
    case scatter:
    case allgather: return shape.bytes * members;
    case alltoall: return shape.bytes * members * members;
    default: return shape.bytes;
  }
}

}  // namespace

void check_hierarchy(const AbstractLibrary& library, const Choice& choice, const Shape& shape,
                     std::span<const Location> locations) {
  if (choice.algorithm->name != hierarchical_name) return;
  const Registry& registry = library.registry();
  const HierarchySteps& steps =
      *std::ranges::find(hierarchy_steps, shape.collective, &HierarchySteps::collective);
  const auto check_step = [&](const Parameter& step, std::size_t bytes,
                              std::span<const Location> group) {
    const std::string& text = choice.arguments.text(step);
    const std::optional<Choice> asked = registry.parse_step(step, text);
    const Shape inner = shape_of_step(shape, step.step, bytes, group);
    const Choice ran =
        blaming(fmt::format("{}={} gets {} ranks", step.name, text, group.size()),
                [&] { return library.select(inner, asked ? &*asked : nullptr).ran(); });
    // If `auto` selects the same plan again, that plan runs its fall-back, so the check stops.
    if (ran != choice || inner != shape) check_hierarchy(library, ran, inner, group);
  };

  const Groups groups(
      shape.ranks, [&](int rank) { return locations[rank]; }, levels_of(choice.arguments));
  if (groups.count() == 0 || (steps.is_prefix() && !groups.in_rank_order())) {
    return check_step(steps.across_step(), shape.bytes, locations);
  }
  for (int group = 0; group < groups.count(); ++group) {
    const Locations members = locations_of(groups.members(group), locations);
    check_step(steps.within_step(), bytes_within(shape), members);
    if (steps.back) check_step(steps.back_step(), bytes_back(shape), members);
  }

  const Locations leaders = locations_of(groups.leaders(), locations);
  Shape next = shape_of_step(shape, steps.across(), bytes_across(shape, groups), leaders);
  const bool has_blocks =
      std::ranges::count(std::array{gather, scatter, allgather, alltoall, reduce_scatter},
                         next.collective) > 0;
  next.blocks_vary = has_blocks && !groups.are_equal();
  const Choice again{registry.parse(next.collective, hierarchical_name).algorithm,
                     choice.arguments};
  check_hierarchy(library, library.select(next, &again).ran(), next, leaders);
}

}  // namespace shmsim::collectives
