#include "shmsim/tools/place/spread.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <tuple>

namespace shmsim {
namespace {

using enum Level;

/// Hands out hardware threads from the least loaded parts of a node.
class ThreadAllocator {
 public:
  explicit ThreadAllocator(const Topology& topology) {
    for (const Topology::Thread& thread : topology.threads) free_.push_back(thread.location);
    const Bindings cores = core_bindings(topology.threads);
    for (const Level level : levels) {
      sizes_[index(level)] = loads_of(topology, first_threads(cores), level);
      loads_[index(level)].resize(cores.size());
    }
  }

  Binding allocate(int cores) {
    // The first core is taken where the whole rank fits. Each further core is as close as possible
    // to the previous one.
    Location last = take([&](const Location& at) {
      const auto lacks_room = [&](Level level) { return room(at, level) < cores; };
      return std::tuple(load(at, core), lacks_room(numa), lacks_room(socket), load(at, numa),
                        lacks_room(l3), load(at, l3), load(at, socket));
    });
    Binding binding{last.thread};
    while (std::ssize(binding) < cores) {
      last = take([&](const Location& at) {
        return std::tuple(load(at, core), distance(last, at), load(at, numa), load(at, l3));
      });
      binding.push_back(last.thread);
    }
    std::ranges::sort(binding);
    return binding;
  }

 private:
  static constexpr std::array levels{core, l3, numa, socket};
  using ByPart = std::array<std::vector<int>, levels.size()>;

  static std::size_t index(Level level) { return static_cast<std::size_t>(level); }

  static Bindings first_threads(Bindings cores) {
    for (Binding& threads : cores) threads.resize(1);
    return cores;
  }

  int load(const Location& at, Level level) const { return loads_[index(level)][at.part(level)]; }
  int room(const Location& at, Level level) const {
    return sizes_[index(level)][at.part(level)] - load(at, level);
  }

  /// Takes the first free thread with the smallest key.
  template <class Key>
  Location take(Key key) {
    const auto best = std::ranges::min_element(free_, {}, key);
    const Location taken = *best;
    free_.erase(best);
    for (const Level level : levels) ++loads_[index(level)][taken.part(level)];
    return taken;
  }

  std::vector<Location> free_;
  ByPart sizes_;  // In cores.
  ByPart loads_;
};

std::vector<int> descending_loads(const Topology& topology, const Bindings& bindings, Level level) {
  std::vector<int> loads = loads_of(topology, bindings, level);
  std::ranges::sort(loads, std::greater());
  return loads;
}

}  // namespace

EvenSpread::EvenSpread(const Topology& topology, const std::vector<int>& cores)
    : topology_(topology), example_(cores.size()) {
  // Ranks with the most cores are placed first, while whole L3s and NUMA nodes are still free.
  std::map<int, std::vector<std::size_t>, std::greater<>> ranks_by_cores;
  for (std::size_t rank = 0; rank < cores.size(); ++rank) {
    ranks_by_cores[cores[rank]].push_back(rank);
  }
  ThreadAllocator allocator(topology);
  for (const auto& [count, ranks] : ranks_by_cores) {
    Bindings bindings(ranks.size());
    for (Binding& binding : bindings) binding = allocator.allocate(count);
    std::ranges::sort(bindings);  // Neighbouring ranks tend to communicate most.
    for (std::size_t at = 0; at < ranks.size(); ++at) example_[ranks[at]] = bindings[at];
  }
}

bool EvenSpread::admits(const Bindings& bindings) const {
  return std::ranges::all_of(std::array{numa, l3, core}, [&](Level level) {
    return descending_loads(topology_, bindings, level) <=
           descending_loads(topology_, example_, level);
  });
}

}  // namespace shmsim
