#include "shmsim/tools/place/moves.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "shmsim/models/machine/placement.hpp"

namespace shmsim {
namespace {

/// The part at `level` of each bound thread, rank by rank.
std::vector<int> parts_of(const Topology& topology, const Bindings& bindings, Level level) {
  std::vector<int> parts;
  for (const Binding& binding : bindings) {
    for (const int thread : binding) parts.push_back(topology.threads[thread].location.part(level));
  }
  return parts;
}

/// Changes `own`, an element of `bindings`, to `wanted`. A rank that had `wanted` gets the old
/// thread in exchange.
void trade(Bindings& bindings, int& own, int wanted) {
  const int given = own;
  for (Binding& binding : bindings) std::ranges::replace(binding, wanted, given);
  own = wanted;
}

/// The smallest level of the topology that contains all threads of the binding.
Level span_of(const Topology& topology, const Binding& binding) {
  Level span = Level::core;
  for (const int thread : binding) {
    span = std::max(span, distance(topology.threads[binding.front()].location,
                                   topology.threads[thread].location));
  }
  return span;
}

/// Whether each rank's cores stay together. A rank's threads share data, and the simulation does
/// not see the cost of separating them.
bool stays_compact(const Topology& topology, const Bindings& before, const Bindings& after) {
  for (std::size_t rank = 0; rank < after.size(); ++rank) {
    if (after[rank].size() == 1 || std::ranges::count(before, after[rank]) > 0) continue;
    const std::vector<int> cores = parts_of(topology, {after[rank]}, Level::core);
    const auto has_gap = [](int core, int next) { return next != core + 1; };
    if (std::ranges::adjacent_find(cores, has_gap) != cores.end() ||
        span_of(topology, after[rank]) > span_of(topology, before[rank])) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::string text_of(const Topology& topology, const Bindings& bindings) {
  return with_cores_per_rank(
      "cores:" + format_index_ranges(parts_of(topology, bindings, Level::core), '+'),
      sizes_of(bindings));
}

std::vector<int> pattern_of(const Topology& topology, const Bindings& bindings) {
  std::vector<int> pattern;
  for (const Level level : {Level::core, Level::l3, Level::numa, Level::socket}) {
    std::map<int, int> by_first_use;
    for (const int part : parts_of(topology, bindings, level)) {
      const auto next = static_cast<int>(by_first_use.size());
      pattern.push_back(by_first_use.try_emplace(part, next).first->second);
    }
  }
  return pattern;
}

Bindings moved(const Bindings& bindings, const Topology& topology, std::mt19937_64& random) {
  const std::size_t ranks = bindings.size();
  // The length of the run is a power of two, since collectives group ranks that way. Short runs are
  // the most likely.
  std::size_t run = 1;
  while (4 * run <= ranks && random() % 2 == 0) run *= 2;
  const std::size_t first = random() % (ranks / run) * run;

  const bool swaps = random() % 2 == 0;
  const std::size_t other = random() % (ranks / run) * run;
  std::size_t thread = random() % topology.threads.size();
  Bindings next = bindings;
  for (std::size_t rank = first; rank < first + run; ++rank) {
    const Binding partner = next[other + rank - first];
    for (std::size_t at = 0; at < next[rank].size(); ++at) {
      if (swaps && at == partner.size()) break;
      trade(next, next[rank][at], swaps ? partner[at] : static_cast<int>(thread));
      thread = (thread + topology.threads.size() / topology.cores.size()) % topology.threads.size();
    }
  }
  return stays_compact(topology, bindings, next) ? next : bindings;
}

Bindings rearranged(const Bindings& bindings, const Placement& wanted) {
  std::vector<std::size_t> givers(bindings.size());
  std::iota(givers.begin(), givers.end(), 0);
  std::vector<std::size_t> takers = givers;
  std::ranges::sort(givers, {}, [&](std::size_t rank) {
    return std::pair(bindings[rank].size(), bindings[rank].front());
  });
  std::ranges::sort(takers, {}, [&](std::size_t rank) {
    return std::pair(bindings[rank].size(), wanted[rank].thread);
  });
  Bindings traded(bindings.size());
  for (std::size_t at = 0; at < takers.size(); ++at) traded[takers[at]] = bindings[givers[at]];
  return traded;
}

}  // namespace shmsim
