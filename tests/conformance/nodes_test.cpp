// Every algorithm that can span nodes, and every queue beside the card, with real payload.
#include <algorithm>
#include <random>

#include "cluster.hpp"
#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/base/text.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"
#include "support/registry.hpp"
#include "support/skip.hpp"
#include "trials.hpp"

namespace shmsim::test {
namespace {

Collective each_collective() {
  return static_cast<Collective>(GENERATE(range(std::size_t{0}, collective_names.size())));
}

bool shares_memory_across_nodes(const Trial& trial) {
  if (!trial.choice) return false;
  if (trial.choice->algorithm->implementation.needs_shared_memory) return true;
  return std::ranges::any_of(trial.choice->algorithm->parameters, [&](const Parameter& parameter) {
    if (parameter.name != "across") return false;
    const auto step = registry().parse_step(parameter, trial.choice->arguments.text(parameter));
    return step && step->algorithm->implementation.needs_shared_memory;
  });
}

/// A seeded sample of the trials that can span nodes. A null algorithm stands for `auto`.
void add_trials(std::vector<Trial>& trials, const Library& library, Collective collective,
                const Algorithm* algorithm, int ranks, std::size_t most) {
  std::vector<Trial> all = trials_of(library, collective, algorithm, ranks);
  std::erase_if(all, shares_memory_across_nodes);
  std::ranges::shuffle(all, std::mt19937());
  all.resize(std::min(most, all.size()));
  std::ranges::move(all, std::back_inserter(trials));
}

std::string run_all(const Library& library, int ranks, std::string_view placement,
                    const std::vector<Trial>& trials) {
  const RankBody body = [&](Comm& comm) { return run_trials(comm, trials); };
  return Cluster<4>::run(library, ranks, body, placement).front();
}

}  // namespace

TEST_CASE("collectives conform across nodes") {
  need_simgrid();
  const Collective collective = each_collective();
  const auto [ranks, placement] =
      GENERATE(table<int, std::string>({{12, "core"}, {9, "socket"}, {11, "node"}}));
  CAPTURE(name_of(collective, collective_names), ranks, placement);
  const Library library(registry(), "shmsim");
  std::vector<Trial> trials;
  for (const Algorithm* algorithm : registry().algorithms(collective)) {
    add_trials(trials, library, collective, algorithm, ranks,
               algorithm->name == "hierarchical" ? 60 : 6);
  }
  CHECK_THAT(run_all(library, ranks, placement, trials), Catch::Contains("\nhierarchical\n"));
}

TEST_CASE("every library chooses algorithms that work across nodes") {
  need_simgrid();
  const std::string_view name = GENERATE(from_range(profile_names()));
  const int ranks = GENERATE(8, 13);
  CAPTURE(name, ranks);
  const Library library(registry(), name);
  std::vector<Trial> trials;
  for (std::size_t collective = 0; collective < collective_names.size(); ++collective) {
    add_trials(trials, library, static_cast<Collective>(collective), nullptr, ranks, 8);
  }
  CHECK_FALSE(run_all(library, ranks, "core", trials).empty());
}

TEST_CASE("every queue works beside the card") {
  need_simgrid();
  const QueueDesign design = GENERATE(from_range(built_in_queues()));
  CAPTURE(design.name);
  const Library library(registry(), "shmsim",
                        {{"queue", std::string(design.name)}, {"cma", "off"}});
  std::vector<Trial> trials;
  for (const auto& [collective, algorithm] :
       {std::pair{Collective::alltoall, "linear"}, {Collective::barrier, "linear"}}) {
    add_trials(trials, library, collective, registry().parse(collective, algorithm).algorithm, 7,
               12);
  }
  CHECK_THAT(run_all(library, 7, "node", trials), Catch::Contains("\nlinear\n"));
}

TEST_CASE("an algorithm on shared memory refuses several nodes") {
  const Library library(registry(), "shmsim");
  const Choice flags = registry().parse(Collective::barrier, "shm_central");
  CHECK(refusal_of([&] { library.select({.ranks = 4, .nodes = 2}, &flags); }) ==
        "shm_central needs all its ranks on one node");
}

}  // namespace shmsim::test
