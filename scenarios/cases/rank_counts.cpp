#include "shmsim/scenarios/cases/rank_counts.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/placement.hpp"

namespace shmsim {
namespace {

/// What a case asks of any machine.
using Demand = std::tuple<std::string, int, int, int>;

Demand demand_of(const Case& asked) {
  return {asked.placement.text, asked.nodes, asked.ranks, asked.ranks_per_node};
}

/// One for each case.
std::vector<const Machine*> machines_of(const std::vector<Case>& cases, Resolver& resolver) {
  std::vector<const Machine*> machines;
  machines.reserve(cases.size());
  for (const Case& asked : cases) machines.push_back(resolver.machine_of(asked).get());
  return machines;
}

bool fits_on(const Machine& machine, const Case& asked) {
  return asked.ranks <= max_ranks && blaming(placement_origin(asked), [&] {
           return has_room(machine.topology(), asked.placement.text, asked.ranks,
                           {asked.nodes, asked.ranks_per_node});
         });
}

/// Whether a demand fits, for each machine of which it is made.
using Fits = std::map<const Machine*, bool>;

/// A demand that fits nowhere stays on the largest machines, so that its refusal names one of them.
bool stays_on(const Machine& machine, const Fits& fits) {
  return fits.at(&machine) || std::ranges::none_of(fits, [&](const auto& other) {
           return other.second ||
                  other.first->topology().threads.size() > machine.topology().threads.size();
         });
}

/// The machine's name, and its SMT if that was set.
std::string name_with_smt(const Machine& machine, const Case& asked) {
  const auto smt = machine.topology_settings().find("smt");
  if (smt == machine.topology_settings().end()) return asked.machine.text;
  return fmt::format("{} with smt={}", asked.machine.text, smt->second);
}

struct Skipped {
  std::set<int> rank_counts;
  std::size_t cases = 0;

  std::string note(std::string_view machine) const {
    std::vector<std::string> counts;
    counts.reserve(rank_counts.size());
    for (const int ranks : rank_counts) counts.push_back(std::to_string(ranks));
    return fmt::format("skipped {} on {}, which has no room for {}: {}", counted(cases, "case"),
                       machine, counted(counts.size(), "rank count"), abridged_list(counts));
  }
};

}  // namespace

std::string placement_origin(const Case& asked) {
  return fmt::format("{} on {}", asked.placement.source->origin, asked.machine.text);
}

int full_rank_count(const Case& asked, const Topology& topology) {
  const int ranks = blaming(placement_origin(asked), [&] {
    return ranks_that_fill(topology, asked.placement.text, asked.nodes, max_ranks + 1,
                           asked.placement.source->directory);
  });
  if (ranks <= max_ranks) return ranks;
  throw InputError("--ranks: all of {} are more than the {} that a run can have",
                   counted(asked.nodes, "node"), max_ranks);
}

void count_all_ranks(std::vector<Case>& cases, const Scenario& scenario, Resolver& resolver) {
  const bool per_node = scenario.given("ppn");
  const std::vector<InputValue>& listed = scenario.values(per_node ? "ppn" : "ranks");
  std::map<std::pair<const Machine*, Demand>, int> counts;
  for (Case& asked : cases) {
    if (asked.ranks != all_ranks) continue;
    const Machine& machine = *resolver.machine_of(asked);
    int& count = counts[{&machine, demand_of(asked)}];
    if (count == 0) count = full_rank_count(asked, machine.topology());
    const auto is_same = [&](const InputValue& item) {
      return std::cmp_equal(item.number * (per_node ? asked.nodes : 1), count);
    };
    if (std::ranges::none_of(listed, is_same)) asked.ranks = count;
  }
  std::erase_if(cases, [](const Case& asked) { return asked.ranks == all_ranks; });
}

void skip_ranks_without_room(std::vector<Case>& cases, Resolver& resolver, Notes& notes) {
  const std::vector<const Machine*> machines = machines_of(cases, resolver);
  if (std::ranges::adjacent_find(machines, std::not_equal_to()) == machines.end()) return;

  std::map<Demand, Fits> fits;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const auto [entry, is_new] = fits[demand_of(cases[index])].try_emplace(machines[index]);
    if (is_new) entry->second = fits_on(*machines[index], cases[index]);
  }
  std::vector<Case> kept;
  std::map<std::string, Skipped> skipped;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    Case& asked = cases[index];
    if (stays_on(*machines[index], fits.at(demand_of(asked)))) {
      kept.push_back(std::move(asked));
      continue;
    }
    Skipped& there = skipped[name_with_smt(*machines[index], asked)];
    there.rank_counts.insert(asked.ranks);
    ++there.cases;
  }
  for (const auto& [machine, there] : skipped) notes.add(there.note(machine));
  cases = std::move(kept);
}

}  // namespace shmsim
