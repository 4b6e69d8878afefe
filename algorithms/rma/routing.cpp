#include "shmsim/algorithms/rma/routing.hpp"

#include <fmt/format.h>

#include "shmsim/base/text.hpp"

namespace shmsim::rma {
namespace {

constexpr std::string_view no_conditions = "always";

std::vector<Fact> listed(Facts facts, Facts more = {}) {
  std::vector<Fact> all;
  for (std::size_t index = 0; index < fact_names.size(); ++index) {
    const auto fact = static_cast<Fact>(index);
    if (facts.includes({fact}) || more.includes({fact})) all.push_back(fact);
  }
  return all;
}

std::string_view readiness(const Policy& policy, Epoch epoch) {
  if (epoch == Epoch::lock_pending) return "a passive epoch whose lock is pending";
  if (epoch == Epoch::locked) return "a passive epoch with no lock pending";
  return policy.post_flag ? "an active epoch, and the target's post flag is set"
                          : "an active epoch, and the target's post flag is not set";
}

std::string value_of(Fact fact, const Policy& policy, const Circumstances& now) {
  switch (fact) {
    case Fact::same_node:
    case Fact::other_node:
      return now.same_node ? "the target is on this node" : "the target is on another node";
    case Fact::mapped:
      return now.mapped ? "the origin has the window mapped"
                        : "the origin does not have the window mapped";
    case Fact::cma: return now.cma ? "CMA is on" : "CMA is off or refused";
    case Fact::put_or_get: return now.put_or_get ? "a put or a get" : "an accumulate";
    case Fact::predefined:
      return now.predefined ? "predefined datatypes at both ends" : "derived datatypes";
    case Fact::no_fallback:
      return policy.fallback ? "the window has fallen back" : "the window has not fallen back";
    case Fact::enabled: return policy.fast_path ? "the fast path is on" : "the fast path is off";
    case Fact::small:
      return fmt::format("{} bytes, and the limit is {}", now.bytes, policy.fast_limit);
    case Fact::target_ready: return std::string(readiness(policy, now.epoch));
    case Fact::never: break;
  }
  return "the library has no such path";
}

}  // namespace

std::vector<std::string> explain_route(const Policy& policy, std::optional<Path> asked,
                                       const Circumstances& now) {
  const Facts facts = facts_of(policy, now);
  std::vector<std::string> lines;
  const auto passes = [&](Path path, bool was_asked) {
    const auto index = static_cast<std::size_t>(path);
    // The library's own conditions matter only where the hardware has the path.
    const bool is_decided =
        was_asked || path == Path::message || !facts.includes(prerequisites[index]);
    std::vector<std::string> values;
    std::vector<std::string_view> failed;
    for (const Fact fact :
         listed(prerequisites[index], is_decided ? Facts{} : policy.conditions[index])) {
      const bool holds = facts.includes({fact});
      values.push_back(fmt::format("  {:3} {:12} {}", holds ? "yes" : "NO",
                                   name_of(fact, fact_names), value_of(fact, policy, now)));
      if (!holds) failed.push_back(name_of(fact, fact_names));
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

Facts parse_facts(std::string_view text) {
  Facts facts;
  if (lower_case(trim(text)) == no_conditions) return facts;
  for (const std::string_view name : split(text, ' ')) {
    if (!name.empty()) facts.add(parse_enum<Fact>("condition", name, fact_names));
  }
  return facts;
}

std::string format_facts(Facts facts) {
  std::vector<std::string_view> names;
  for (const Fact fact : listed(facts)) names.push_back(name_of(fact, fact_names));
  return names.empty() ? std::string(no_conditions) : fmt::to_string(fmt::join(names, " "));
}

}  // namespace shmsim::rma
