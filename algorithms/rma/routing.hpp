// Which path an operation takes, and why.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shmsim/algorithms/config/one_sided.hpp"

namespace shmsim::rma {

/// An origin's right to access one target.
enum class Epoch : std::uint8_t {
  closed,
  active,        ///< After a fence or a start.
  lock_pending,  ///< From a lock until the first flush, when a lazy library acquires the lock.
  locked,
};

/// The properties of one operation on which its path may depend.
struct OperationProperties {
  std::size_t bytes = 0;
  Epoch epoch = Epoch::closed;
  bool same_node = false;
  bool mapped = false;
  bool cma = false;
  bool put_or_get = false;
  bool predefined = false;
};

/// A rank's last operation on another rank of its node, and its last on a rank of another node.
using LastOperations = std::array<std::optional<OperationProperties>, 2>;

/// What each path needs under any library.
inline constexpr std::array<PathConditions, path_names.size()> prerequisites{
    PathConditions{PathCondition::same_node, PathCondition::mapped},
    PathConditions{PathCondition::same_node, PathCondition::cma},
    PathConditions{PathCondition::other_node}, PathConditions{}};

inline PathConditions conditions_met(const Policy& policy, const OperationProperties& now) {
  PathConditions conditions{now.same_node ? PathCondition::same_node : PathCondition::other_node};
  conditions.add(PathCondition::mapped, now.mapped);
  conditions.add(PathCondition::cma, now.cma);
  conditions.add(PathCondition::put_or_get, now.put_or_get);
  conditions.add(PathCondition::predefined, now.predefined);
  conditions.add(PathCondition::no_fallback, !policy.fallback);
  conditions.add(PathCondition::enabled, policy.fast_path);
  conditions.add(PathCondition::small, now.bytes < policy.fast_limit);
  conditions.add(PathCondition::target_ready,
                 now.epoch == Epoch::active ? policy.post_flag : now.epoch == Epoch::locked);
  return conditions;
}

/// Chooses an operation's path. The path in `asked` is taken whenever the hardware allows it.
inline Path route(const Policy& policy, std::optional<Path> asked, const OperationProperties& now) {
  const PathConditions conditions = conditions_met(policy, now);
  if (asked && conditions.includes(prerequisites[static_cast<std::size_t>(*asked)])) return *asked;
  for (std::size_t path = 0; path < policy.conditions.size(); ++path) {
    if (conditions.includes(prerequisites[path]) && conditions.includes(policy.conditions[path])) {
      return static_cast<Path>(path);
    }
  }
  return Path::message;
}

/// A line for each path that `route` tries, and below it one for each condition, with its value.
std::vector<std::string> explain_route(const Policy& policy, std::optional<Path> asked,
                                       const OperationProperties& now);

}  // namespace shmsim::rma
