#include "shmsim/models/machine/binding.hpp"

#include <algorithm>
#include <numeric>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {

Bindings core_bindings(std::span<const Topology::Thread> threads) {
  Bindings cores(threads.back().location.core + 1);
  for (const Topology::Thread& thread : threads) {
    cores[thread.location.core].push_back(thread.location.thread);
  }
  return cores;
}

Placement placement_of(const Topology& topology, const Bindings& bindings) {
  Placement placement;
  for (const Binding& binding : bindings) {
    placement.push_back(topology.threads[binding.front()].location);
  }
  return placement;
}

std::vector<int> sizes_of(const Bindings& bindings) {
  std::vector<int> sizes;
  for (const Binding& binding : bindings) sizes.push_back(static_cast<int>(binding.size()));
  return sizes;
}

std::vector<int> loads_of(const Topology& topology, const Bindings& bindings, Level level) {
  std::vector<int> loads(topology.cores.size());  // No level has more parts than cores.
  for (const Binding& binding : bindings) {
    for (const int thread : binding) ++loads[topology.threads[thread].location.part(level)];
  }
  return loads;
}

bool shares_a_core(const Topology& topology, const Bindings& bindings) {
  return std::ranges::max(loads_of(topology, bindings, Level::core)) > 1;
}

std::vector<int> parse_index_range(std::string_view what, std::string_view text, int count) {
  const std::size_t dash = text.find('-', 1);
  const auto index = [&](std::string_view digits, int min) {
    return static_cast<int>(blaming(what, [&] { return parse_integer(digits, min, count - 1); }));
  };
  const bool all = text == "*";
  const int first = all ? 0 : index(text.substr(0, dash), 0);
  int last = all ? count - 1 : first;
  if (dash != std::string_view::npos) last = index(text.substr(dash + 1), first);
  std::vector<int> indices(last - first + 1);
  std::iota(indices.begin(), indices.end(), first);
  return indices;
}

std::string format_index_ranges(std::span<const int> indices, char separator) {
  std::string text;
  for (std::size_t first = 0; first < indices.size();) {
    std::size_t last = first;
    while (last + 1 < indices.size() && indices[last + 1] == indices[last] + 1) ++last;
    if (first > 0) text += separator;
    text += std::to_string(indices[first]);
    if (last > first) text += fmt::format("-{}", indices[last]);
    first = last + 1;
  }
  return text;
}

}  // namespace shmsim
