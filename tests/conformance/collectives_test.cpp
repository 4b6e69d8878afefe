// Every algorithm of the registry, on both back ends, with real payload. To try one:
//
//   ALGORITHM=ring build/tests/test_conformance "allreduce conforms - Simulated" -c "5 ranks"
#include <algorithm>
#include <cstdlib>
#include <random>

#include "shmsim/base/text.hpp"
#include "support/back_ends.hpp"
#include "support/catch.hpp"
#include "support/registry.hpp"
#include "trials.hpp"

namespace shmsim::test {
namespace {

constexpr std::array rank_counts{1, 2, 3, 5, 8, 13, 16};

/// Without CMA, and with a queue so small that small messages reach every protocol and its flow
/// control.
Library cramped_library() {
  return {registry(),
          "shmsim",
          {{"cma", "off"},
           {"slots", "4"},
           {"cells", "4"},
           {"cell_bytes", "512"},
           {"eager_limit", "1K"}}};
}

/// All algorithms, or the one that the environment variable ALGORITHM names.
std::vector<const Algorithm*> algorithms_to_try(Collective collective) {
  const char* only = std::getenv("ALGORITHM");
  if (only == nullptr) return registry().algorithms(collective);
  return {registry().parse(collective, only).algorithm};
}

std::vector<Trial> all_trials(const Library& library, Collective collective, int ranks) {
  std::vector<Trial> trials;
  for (const Algorithm* algorithm : algorithms_to_try(collective)) {
    std::ranges::move(trials_of(library, collective, algorithm, ranks), std::back_inserter(trials));
  }
  return trials;
}

/// A seeded sample, in an order that mixes sizes, algorithms and collectives.
std::vector<Trial> sample(std::vector<Trial> trials, std::size_t count) {
  std::ranges::shuffle(trials, std::mt19937());
  trials.resize(std::min(count, trials.size()));
  return trials;
}

/// The odd and the even ranks, each in reverse order, work side by side.
std::string run_on_halves(Comm& world, const Library& library, Collective collective) {
  const std::unique_ptr<Comm> half = world.split(world.rank() % 2, -world.rank());
  std::vector<Trial> trials = all_trials(library, collective, half->size());
  const std::size_t count = trials.size() / 2;
  return run_trials(*half, sample(std::move(trials), count));
}

template <class BackEnd>
void check_conformance(Collective collective) {
  const Library usual(registry(), "shmsim");
  const Library cramped = cramped_library();
  const auto run_all = [&](const Library& library, int ranks, std::string_view placement) {
    const std::vector<Trial> trials = all_trials(library, collective, ranks);
    const RankBody body = [&](Comm& comm) { return run_trials(comm, trials); };
    return BackEnd::run(library, ranks, body, placement).front();
  };

  // Catch2 enters the test anew for each section.
  static std::map<Collective, std::map<int, std::string>> ran;
  for (const int ranks : rank_counts) {
    DYNAMIC_SECTION(ranks << " ranks") {
      REQUIRE_NOTHROW(ran[collective][ranks] = run_all(usual, ranks, "core"));
      REQUIRE_NOTHROW(run_all(cramped, ranks, "socket"));
    }
  }
  SECTION("sub-communicators") {
    const auto run = [&](const Library& library, int ranks) {
      const RankBody body = [&](Comm& world) { return run_on_halves(world, library, collective); };
      return BackEnd::run(library, ranks, body);
    };
    REQUIRE_NOTHROW(run(usual, 8));
    REQUIRE_NOTHROW(run(cramped, 13));
  }
  SECTION("no algorithm always fell back") {
    for (const Algorithm* algorithm : algorithms_to_try(collective)) {
      if (algorithm->name == "acoll_xpmem") continue;  // It has its test below.
      const std::string line = fmt::format("\n{}\n", algorithm->name);
      CAPTURE(algorithm->name);
      CHECK(std::ranges::any_of(ran[collective], [&](const auto& job) {
        return job.second.find(line) != std::string::npos;
      }));
    }
  }
}

/// The trials of every collective.
template <class TrialsOf>
std::vector<Trial> across_collectives(TrialsOf trials_of_collective) {
  std::vector<Trial> trials;
  for (std::size_t collective = 0; collective < collective_names.size(); ++collective) {
    std::ranges::move(trials_of_collective(static_cast<Collective>(collective)),
                      std::back_inserter(trials));
  }
  return trials;
}

}  // namespace

#define CONFORMANCE_TEST(collective)                                                \
  TEMPLATE_TEST_CASE(#collective " conforms", "[conformance]", Simulated, Native) { \
    check_conformance<TestType>(Collective::collective);                            \
  }

CONFORMANCE_TEST(barrier)
CONFORMANCE_TEST(bcast)
CONFORMANCE_TEST(reduce)
CONFORMANCE_TEST(allreduce)
CONFORMANCE_TEST(gather)
CONFORMANCE_TEST(scatter)
CONFORMANCE_TEST(allgather)
CONFORMANCE_TEST(alltoall)
CONFORMANCE_TEST(reduce_scatter)
CONFORMANCE_TEST(scan)
CONFORMANCE_TEST(reduce_scatter_block)
CONFORMANCE_TEST(exscan)
static_assert(collective_names.size() == 12, "a new collective needs its line above");

TEMPLATE_TEST_CASE("different calls follow each other on one communicator", "", Simulated, Native) {
  const int ranks = GENERATE(2, 5, 8);
  const Library library = GENERATE(true, false) ? Library(registry(), "shmsim") : cramped_library();
  const std::vector<Trial> trials = sample(
      across_collectives([&](Collective each) { return all_trials(library, each, ranks); }), 500);
  CAPTURE(ranks, library.messaging().cma);
  REQUIRE_NOTHROW(
      TestType::run(library, ranks, [&](Comm& comm) { return run_trials(comm, trials); }));
}

TEMPLATE_TEST_CASE("the collectives of release_gather follow each other on shared counters", "",
                   Simulated, Native) {
  const std::vector<Setting> settings =
      GENERATE(std::vector<Setting>{{"MPIR_CVAR_REDUCE_INTRANODE_NUM_CELLS", "2"},
                                    {"MPIR_CVAR_BCAST_INTRANODE_TREE_KVAL", "2"}},
               std::vector<Setting>{{"MPIR_CVAR_ENABLE_INTRANODE_TOPOLOGY_AWARE_TREES", "1"},
                                    {"MPIR_CVAR_REDUCE_INTRANODE_TREE_KVAL_LARGE", "2"},
                                    {"MPIR_CVAR_BCAST_INTRANODE_BUFFER_TOTAL_SIZE", "4K"}});
  const Library library(registry(), "mpich-4", settings);
  const int ranks = 8;
  const auto own_choices = [&](Collective each) {
    return each <= Collective::allreduce ? trials_of(library, each, nullptr, ranks)
                                         : std::vector<Trial>();
  };
  const std::vector<Trial> trials = sample(across_collectives(own_choices), 200);
  REQUIRE_NOTHROW(TestType::run(
      library, ranks, [&](Comm& comm) { return run_trials(comm, trials); }, "socket"));
}

TEST_CASE("the algorithms that map their peers' buffers conform") {
  using enum Collective;
  const auto [collective, name] =
      GENERATE(table<Collective, std::string>({{bcast, "xhc"},
                                               {reduce, "xhc"},
                                               {allreduce, "xhc"},
                                               {reduce, "acoll_xpmem"},
                                               {allreduce, "acoll_xpmem"}}));
  const auto [ranks, placement] =
      GENERATE(table<int, std::string>({{2, "core"}, {7, "socket"}, {16, "core"}}));
  CAPTURE(name_of(collective, collective_names), name, ranks);
  const Library library(registry(), "shmsim", {{"xpmem", "on"}});
  const std::vector<Trial> trials =
      trials_of(library, collective, registry().parse(collective, name).algorithm, ranks);
  const RankBody body = [&](Comm& comm) { return run_trials(comm, trials); };
  CHECK_THAT(Simulated::run(library, ranks, body, placement).front(),
             Catch::Contains("\n" + name + "\n"));
}

TEMPLATE_TEST_CASE("every library's own choices conform", "", Simulated, Native) {
  const std::string_view name = GENERATE(from_range(profile_names()));
  const int ranks = GENERATE(2, 5, 16);
  Profile profile = built_in_profile(name);
  profile.host_has_xpmem = std::is_same_v<TestType, Simulated>;
  const Library library(registry(), profile);
  const std::vector<Trial> trials =
      across_collectives([&](Collective each) { return trials_of(library, each, nullptr, ranks); });
  CAPTURE(name, ranks);
  REQUIRE_NOTHROW(
      TestType::run(library, ranks, [&](Comm& comm) { return run_trials(comm, trials); }));
}

}  // namespace shmsim::test
