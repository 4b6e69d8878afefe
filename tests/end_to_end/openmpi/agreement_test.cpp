// Checks that the profile openmpi-4.1 sends the same messages as the real Open MPI 4.1.
//
// The environment variable RANKS, such as `12,13,16`, gives other rank counts.
#include <cstdlib>

#include <fmt/format.h>

#include "monitoring.hpp"
#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/base/text.hpp"
#include "support/catch.hpp"

namespace shmsim::test {
namespace {

void check_agreement(const Job& job) {
  Registry registry;
  add_message_algorithms(registry);
  add_built_in_queues(registry, {});
  CAPTURE(job.ranks, job.collectives);
  REQUIRE(monitor(job) == predict(Library(registry, "openmpi-4.1", job.settings), job));
}

std::vector<int> rank_counts() {
  const char* asked = std::getenv("RANKS");
  std::vector<int> counts;
  for (const std::string_view count : split(asked != nullptr ? asked : "2,7", ',')) {
    counts.push_back(static_cast<int>(parse_integer(count, 2, 512)));
  }
  return counts;
}

}  // namespace

TEST_CASE("Open MPI runs the algorithms that its profile selects") {
  const int ranks = GENERATE(from_range(rank_counts()));
  const std::string_view collective = GENERATE(from_range(collective_names));
  check_agreement({ranks, 4 * mib, {collective}});
}

TEST_CASE("each algorithm sends what Open MPI's does when it is forced") {
  const int ranks = GENERATE(from_range(rank_counts()));
  const int id = GENERATE(range(1, 10));
  const bool segmented = GENERATE(false, true);
  const Profile profile = built_in_profile("openmpi-4.1");
  Job job{ranks, 4 * kib * ranks};
  for (const std::string_view collective : collective_names) {
    const std::string variable = fmt::format("coll_tuned_{}_algorithm", collective);
    const std::vector<Variable::Word>& algorithms = profile.variables.at(variable).words;
    if (id >= std::ssize(algorithms) || (algorithms[id].typed == "two_proc" && ranks > 2)) continue;
    if (segmented && !profile.variables.contains(variable + "_segmentsize")) continue;
    job.collectives.push_back(collective);
    job.settings.push_back({variable, std::to_string(id)});
    if (segmented) job.settings.push_back({variable + "_segmentsize", "100"});
  }
  check_agreement(job);
}

}  // namespace shmsim::test
