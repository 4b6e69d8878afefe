// A common interface to the two back ends, for TEMPLATE_TEST_CASE(..., Simulated, Native).
//
// A native rank is another process, where Catch2's assertions would be lost. So the body of a job
// reports a failure by throwing, as `expect` does, and a result by returning it.
#pragma once

#include <string>
#include <vector>

#include "shmsim/models/machine/machine.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/scenarios/benchmarks/launch.hpp"
#include "support/catch.hpp"
#include "support/expect.hpp"

namespace shmsim::test {

/// A machine with every level of the hierarchy. Each L3 has three cores, since few rank counts are
/// a multiple of three.
inline const Machine& deep_machine() {
  static const Machine machine = load_machine("synthetic:pack:2 numa:2 l3:2 core:3 pu:1");
  return machine;
}

/// Counts a job in which no rank threw as an assertion that passed.
inline std::vector<std::string> passed(std::vector<std::string> reports) {
  SUCCEED();
  return reports;
}

struct Simulated {
  /// Returns what each rank returned.
  static std::vector<std::string> run(const Library& library, int ranks, const RankBody& body,
                                      std::string_view placement = "core") {
    const Machine& machine = deep_machine();
    return passed(run_simulated(library, machine.topology(), machine.parameters(),
                                place(machine.topology(), placement, ranks), body));
  }
};

/// The ranks get locations on `deep_machine`, so that hierarchical algorithms use all their levels.
struct Native {
  static std::vector<std::string> run(const Library& library, int ranks, const RankBody& body,
                                      std::string_view placement = "core") {
    const Placement locations = place(deep_machine().topology(), placement, ranks);
    std::vector<native::Affinity> affinities = native::round_robin_affinities(ranks);
    for (int rank = 0; rank < ranks; ++rank) affinities[rank].location = locations[rank];
    return passed(run_native(library, affinities, body).reports);
  }
};

}  // namespace shmsim::test
