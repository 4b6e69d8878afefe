#include "shmsim/algorithms/rma/routing.hpp"

#include <fmt/ranges.h>

#include "shmsim/base/text.hpp"

namespace shmsim::rma {
namespace {

std::vector<PathCondition> listed(PathConditions conditions, PathConditions more = {}) {
  std::vector<PathCondition> all;
  for (std::size_t index = 0; index < path_condition_names.size(); ++index) {
    const auto condition = static_cast<PathCondition>(index);
    if (conditions.includes({condition}) || more.includes({condition})) all.push_back(condition);
  }
  return all;
}

std::string_view readiness(const Policy& policy, Epoch epoch) {
  if (epoch == Epoch::lock_pending) return "a passive epoch whose lock is pending";
  if (epoch == Epoch::locked) return "a passive epoch with no lock pending";
  return policy.post_flag ? "an active epoch, and the target's post flag is set"
                          : "an active epoch, and the target's post flag is not set";
}

std::string value_of(PathCondition condition, const Policy& policy,
                     const OperationProperties& now) {
  switch (condition) {
    case PathCondition::same_node:
    case PathCondition::other_node:
      return now.same_node ? "the target is on this node" : "the target is on another node";
    case PathCondition::mapped:
      return now.mapped ? "the origin has the window mapped"
                        : "the origin does not have the window mapped";
    case PathCondition::cma: return now.cma ? "CMA is on" : "CMA is off or refused";
    case PathCondition::put_or_get: return now.put_or_get ? "a put or a get" : "an accumulate";
    case PathCondition::predefined:
      return now.predefined ? "predefined datatypes at both ends" : "derived datatypes";
    case PathCondition::no_fallback:
      return policy.fallback ? "the window has fallen back" : "the window has not fallen back";
    case PathCondition::enabled:
      return policy.fast_path ? "the fast path is on" : "the fast path is off";
    case PathCondition::small:
      return fmt::format("{} bytes, and the limit is {}", now.bytes, policy.fast_limit);
    case PathCondition::target_ready: return std::string(readiness(policy, now.epoch));
    case PathCondition::never: break;
  }
  return "the library has no such path";
}

}  // namespace

std::vector<std::string> explain_route(const Policy& policy, std::optional<Path> asked,
                                       const OperationProperties& now) {
  const PathConditions conditions = conditions_met(policy, now);
  std::vector<std::string> lines;
  const auto passes = [&](Path path, bool was_asked) {
    const auto index = static_cast<std::size_t>(path);
    // The library's own conditions matter only where the hardware has the path.
    const bool is_decided =
        was_asked || path == Path::message || !conditions.includes(prerequisites[index]);
    std::vector<std::string> values;
    std::vector<std::string_view> failed;
    for (const PathCondition condition :
         listed(prerequisites[index], is_decided ? PathConditions{} : policy.conditions[index])) {
      const bool holds = conditions.includes({condition});
      values.push_back(fmt::format("  {:3} {:12} {}", holds ? "yes" : "NO",
                                   name_of(condition, path_condition_names),
                                   value_of(condition, policy, now)));
      if (!holds) failed.push_back(name_of(condition, path_condition_names));
    }
    lines.push_back(fmt::format("{}{}: {}{}", name_of(path, path_names),
                                was_asked ? ", which was asked for" : "",
                                failed.empty() ? "taken" : "fails on ", fmt::join(failed, ", ")));
    lines.insert(lines.end(), values.begin(), values.end());
    return failed.empty();
  };
  if (asked && passes(*asked, /*was_asked=*/true)) return lines;
  for (std::size_t index = 0; index < path_names.size(); ++index) {
    const auto path = static_cast<Path>(index);
    if (path != asked && passes(path, /*was_asked=*/false)) break;
  }
  return lines;
}

}  // namespace shmsim::rma
