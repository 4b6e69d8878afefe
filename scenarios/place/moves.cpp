#include "shmsim/scenarios/place/moves.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

namespace shmsim {

std::string text_of(const Placement& placement) {
  std::string text = "cores:";
  for (std::size_t first = 0; first < placement.size();) {
    std::size_t last = first;
    while (last + 1 < placement.size() && placement[last + 1].core == placement[last].core + 1)
      ++last;
    text += fmt::format("{}{}", first > 0 ? "+" : "", placement[first].core);
    if (last > first) text += fmt::format("-{}", placement[last].core);
    first = last + 1;
  }
  return text;
}

std::vector<int> pattern_of(const Placement& placement) {
  std::vector<int> pattern;
  for (const Level level : {Level::core, Level::l3, Level::numa, Level::socket}) {
    std::map<int, int> by_first_use;
    for (const Location& location : placement) {
      const auto next = static_cast<int>(by_first_use.size());
      pattern.push_back(by_first_use.try_emplace(location.part(level), next).first->second);
    }
  }
  return pattern;
}

Placement moved(Placement placement, const Topology& topology, std::mt19937_64& random) {
  const std::size_t ranks = placement.size();
  // Most runs are short, and collectives group ranks by powers of two.
  std::size_t run = 1;
  while (4 * run <= ranks && random() % 2 == 0) run *= 2;
  const std::size_t first = random() % (ranks / run) * run;

  const bool swaps = random() % 2 == 0;
  const std::size_t other = random() % (ranks / run) * run;
  std::size_t thread = random() % topology.threads.size();
  for (std::size_t rank = first; rank < first + run; ++rank) {
    const Location seat =
        swaps ? placement[other + rank - first] : topology.threads[thread].location;
    // Whoever sits there takes this rank's seat.
    if (const auto taken = std::ranges::find(placement, seat); taken != placement.end())
      *taken = placement[rank];
    placement[rank] = seat;
    thread = (thread + topology.threads.size() / topology.cores.size()) % topology.threads.size();
  }
  return placement;
}

}  // namespace shmsim
