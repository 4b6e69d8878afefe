// An MPI library as data: how it moves messages, and which algorithm it picks for a call.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/profiles/messaging.hpp"
#include "shmsim/algorithms/registry.hpp"

namespace shmsim {

/// `KEY=VALUE`, where the key is one of ours or one of the library's own variables.
struct Setting {
  std::string key;
  std::string value;

  bool operator==(const Setting&) const = default;
};

/// How a call came to its algorithm.
struct Selection {
  struct Step {
    Choice choice;
    std::string reason;  ///< The rule that chose it, or why the step before refused.
  };
  std::vector<Step> steps;  ///< The first choice, then each fall-back.
  /// The library's published behaviour does not cover this call, and the nearest rule was used.
  bool extrapolated = false;

  const Choice& ran() const { return steps.back().choice; }
};

class Library {
 public:
  /// The built-in profile `name` with `settings` applied. The registry outlives the library.
  /// Throws InputError.
  Library(const Registry& registry, std::string_view name,
          const std::vector<Setting>& settings = {});

  const std::string& name() const;
  const Registry& registry() const;
  const Messaging& messaging() const;

  /// The collective calls that a new communicator makes before its shapes are `established`.
  int calls_until_established() const;
  /// The calls after which every threshold of the library has been passed.
  int warm_up_calls() const;

  /// Follows `asked`, or the decision table if it is null, through each fall-back. Throws
  /// InputError if the algorithm cannot take the call and has none.
  Selection select(const Shape& shape, const Choice* asked = nullptr) const;
};

}  // namespace shmsim
