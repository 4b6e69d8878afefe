// What a communicator needs from its MPI library: the settings, and the choice of an algorithm for
// each call. `Library` implements it from a profile.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "shmsim/algorithms/config/library_config.hpp"
#include "shmsim/algorithms/registry.hpp"

namespace shmsim {

/// The steps by which the algorithm of a call was selected.
struct Selection {
  struct Step {
    Choice choice;
    std::string reason;  ///< The rule that chose it, or why the previous choice refused the call.
  };
  std::vector<Step> steps;  ///< The first choice, then each fall-back.
  /// The library's published behaviour does not cover this call, and the nearest rule was used.
  bool extrapolated = false;

  const Choice& ran() const { return steps.back().choice; }
};

class AbstractLibrary {
 public:
  virtual ~AbstractLibrary() = default;

  /// Starts from `asked`, or from the decision table if it is null, and follows the fall-backs. The
  /// fall-back `auto` means the table's next matching rule. A parameter that a fall-back names
  /// without a value keeps its previous value. Throws InputError if an algorithm refuses the call
  /// and has no fall-back.
  virtual Selection select(const Shape& shape, const Choice* asked = nullptr) const = 0;

  const Registry& registry() const { return *registry_; }
  const Messaging& messaging() const { return config_.messaging; }
  const CommCreation& creation() const { return config_.creation; }
  const rma::Policy& one_sided() const { return config_.one_sided; }
  const rma::ArmciPolicy& armci() const { return config_.armci; }

  /// The number of collective calls on a new communicator before `Shape::established` is true.
  int calls_until_established() const { return static_cast<int>(config_.calls_until_established); }
  /// The number of calls after which the library has passed all its thresholds on counts of calls.
  int warm_up_calls() const {
    return 1 + std::max(calls_until_established(),
                        static_cast<int>(messaging().geometry.box_threshold));
  }

 protected:
  explicit AbstractLibrary(const Registry& registry) : registry_(&registry) {}

  const Registry* registry_;
  LibraryConfig config_;
};

}  // namespace shmsim
