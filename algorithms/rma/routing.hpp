// Which path an operation takes, and why.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shmsim/algorithms/rma/policy.hpp"

namespace shmsim::rma {

/// An origin's right to access one target.
enum class Epoch : std::uint8_t {
  closed,
  active,        ///< After a fence or a start.
  lock_pending,  ///< From a lock until the first flush, when a lazy library acquires the lock.
  locked,
};

/// The properties of one operation on which its path may depend.
struct Circumstances {
  std::size_t bytes = 0;
  Epoch epoch = Epoch::closed;
  bool same_node = false;
  bool mapped = false;
  bool cma = false;
  bool put_or_get = false;
  bool predefined = false;
};

/// A rank's last operation on another rank of its node, and its last on a rank of another node.
using LastOperations = std::array<std::optional<Circumstances>, 2>;

/// What each path needs under any library.
inline constexpr std::array<Facts, path_names.size()> prerequisites{
    Facts{Fact::same_node, Fact::mapped}, Facts{Fact::same_node, Fact::cma},
    Facts{Fact::other_node}, Facts{}};

inline Facts facts_of(const Policy& policy, const Circumstances& now) {
  Facts facts{now.same_node ? Fact::same_node : Fact::other_node};
  facts.add(Fact::mapped, now.mapped);
  facts.add(Fact::cma, now.cma);
  facts.add(Fact::put_or_get, now.put_or_get);
  facts.add(Fact::predefined, now.predefined);
  facts.add(Fact::no_fallback, !policy.fallback);
  facts.add(Fact::enabled, policy.fast_path);
  facts.add(Fact::small, now.bytes < policy.fast_limit);
  facts.add(Fact::target_ready,
            now.epoch == Epoch::active ? policy.post_flag : now.epoch == Epoch::locked);
  return facts;
}

/// Chooses an operation's path. The path in `asked` is taken whenever the hardware allows it.
inline Path route(const Policy& policy, std::optional<Path> asked, const Circumstances& now) {
  const Facts facts = facts_of(policy, now);
  if (asked && facts.includes(prerequisites[static_cast<std::size_t>(*asked)])) return *asked;
  for (std::size_t path = 0; path < policy.conditions.size(); ++path) {
    if (facts.includes(prerequisites[path]) && facts.includes(policy.conditions[path])) {
      return static_cast<Path>(path);
    }
  }
  return Path::message;
}

/// A line for each path that `route` tries, and below it one for each condition, with its value.
std::vector<std::string> explain_route(const Policy& policy, std::optional<Path> asked,
                                       const Circumstances& now);

/// Parses condition names that are separated by spaces, or `always`. Throws InputError.
Facts parse_facts(std::string_view text);
std::string format_facts(Facts facts);

}  // namespace shmsim::rma
