#include "shmsim/models/placement.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/models/rankfile.hpp"

namespace shmsim {
namespace {

constexpr std::size_t max_rankfile_bytes = 16 * mib;

std::vector<int> first_integers(std::size_t count) {
  std::vector<int> integers(count);
  std::iota(integers.begin(), integers.end(), 0);
  return integers;
}

/// Deals out the threads as cards are dealt: one to each part of `level` in turn, skipping the
/// parts that are full. No core gives its second thread before all have given their first.
std::vector<int> round_robin(const Topology& topology, Level level) {
  std::vector<int> threads_of_core(topology.cores.size());
  std::map<std::pair<int, int>, int> turns;
  std::vector<std::tuple<int, int, int>> precedence;
  for (const Topology::Thread& thread : topology.threads) {
    const int sibling = threads_of_core[thread.location.core]++;
    const int part = thread.location.part(level);
    precedence.emplace_back(sibling, turns[{sibling, part}]++, part);
  }
  std::vector<int> order = first_integers(topology.threads.size());
  std::ranges::sort(order, {}, [&](int thread) { return precedence[thread]; });
  return order;
}

std::vector<int> threads_in_order(const Topology& topology, std::string_view policy) {
  static const std::map<std::string, Level> levels{{"core", Level::node},
                                                   {"l3cache", Level::l3},
                                                   {"numa", Level::numa},
                                                   {"socket", Level::socket},
                                                   {"node", Level::node}};
  const std::string name = lower_case(policy);
  if (name == "hwthread") return first_integers(topology.threads.size());
  if (levels.contains(name)) return round_robin(topology, levels.at(name));
  refuse_unknown("placement", policy, names_of(placement_forms, &PlacementForm::form));
}

std::vector<Binding> parse_core_list(std::string_view list, const Topology& topology, int ranks,
                                     int nodes) {
  const std::vector<Binding> cores = core_bindings(topology);
  std::vector<Binding> bindings;
  for (const std::string_view range : split(list, '+')) {
    for (const int core : parse_index_range("core", range, static_cast<int>(cores.size()))) {
      if (std::ssize(bindings) < ranks) bindings.push_back(cores[core]);
    }
  }
  if (std::ssize(bindings) * nodes < ranks) {
    throw InputError("cores:{} places {} of {} ranks; join cores with +, as in cores:0+12", list,
                     bindings.size() * nodes, ranks);
  }
  return bindings;
}

/// Pins each rank to the emptiest thread of its binding. Ranks with little choice choose first.
Placement pin(const Topology& topology, const std::vector<Binding>& bindings,
              Oversubscription oversubscription) {
  std::vector<int> ranks = first_integers(bindings.size());
  std::ranges::sort(ranks, {}, [&](int rank) { return std::pair(bindings[rank].size(), rank); });
  std::vector<int> ranks_on_thread(topology.threads.size());
  std::vector<int> ranks_on_core(topology.cores.size());
  Placement placement(bindings.size());
  for (const int rank : ranks) {
    const int thread = std::ranges::min(bindings[rank], {}, [&](int candidate) {
      return std::pair(ranks_on_thread[candidate],
                       ranks_on_core[topology.threads[candidate].location.core]);
    });
    placement[rank] = topology.threads[thread].location;
    ++ranks_on_core[placement[rank].core];
    if (ranks_on_thread[thread]++ > 0 && oversubscription == Oversubscription::refuse) {
      throw InputError(
          "rank {} finds no free hardware thread on core {}, and time-sharing is not simulated",
          rank, placement[rank].core);
    }
  }
  return placement;
}

Placement place_by_rankfile(const Topology& topology, const std::filesystem::path& path, int ranks,
                            int nodes, Oversubscription oversubscription) {
  const std::string text = read_text_file(path, max_rankfile_bytes);
  Placement placement(ranks);
  int node = 0;
  for (const Host& host : parse_rankfile(text, path.string(), topology, ranks, nodes)) {
    const Placement pinned = pin(topology, host.bindings, oversubscription);
    for (std::size_t member = 0; member < pinned.size(); ++member) {
      placement[host.ranks[member]] = pinned[member];
      placement[host.ranks[member]].node = node;
    }
    ++node;
  }
  return placement;
}

/// How many ranks a node takes before the next is begun.
int slots_of(const Topology& topology, std::string_view policy, int ranks, Allotment allotment) {
  if (allotment.ranks_per_node > 0) return allotment.ranks_per_node;
  const std::size_t usual = policy == "hwthread" ? topology.threads.size() : topology.cores.size();
  return std::min(ranks, static_cast<int>(std::max(usual, divide_up(ranks, allotment.nodes))));
}

Placement place(const Topology& topology, std::string_view policy, int ranks, Allotment allotment,
                Oversubscription oversubscription, const std::filesystem::path& directory) {
  const int nodes = allotment.nodes;
  if (ranks > std::ssize(topology.threads) * nodes &&
      oversubscription == Oversubscription::refuse) {
    throw InputError(
        "{} ranks are more than {} {} hardware threads, and time-sharing is not simulated", ranks,
        nodes == 1 ? "the machine's" : fmt::format("the {} nodes'", nodes),
        topology.threads.size() * nodes);
  }
  const std::size_t colon = policy.find(':');
  const std::string prefix = lower_case(policy.substr(0, colon + 1));
  const std::string_view argument = trim(policy.substr(prefix.size()));
  if (prefix == "file:") {
    return place_by_rankfile(topology, directory / argument, ranks, nodes, oversubscription);
  }

  const std::string name = lower_case(policy);
  Placement slots;  // Of one node.
  if (prefix == "cores:") {
    const int most = allotment.ranks_per_node > 0 ? allotment.ranks_per_node : ranks;
    slots = pin(topology, parse_core_list(argument, topology, most, most < ranks ? 1 : nodes),
                oversubscription);
  } else {
    const std::vector<int> order = threads_in_order(topology, policy);
    slots.resize(slots_of(topology, name, ranks, allotment));
    for (std::size_t slot = 0; slot < slots.size(); ++slot) {
      slots[slot] = topology.threads[order[slot % order.size()]].location;
    }
  }

  const auto per_node = static_cast<int>(slots.size());
  Placement placement(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    placement[rank] = slots[name == "node" ? rank / nodes : rank % per_node];
    placement[rank].node = name == "node" ? rank % nodes : rank / per_node;
  }
  return placement;
}

}  // namespace

Placement place(const Topology& topology, std::string_view policy, int ranks,
                Oversubscription oversubscription, const std::filesystem::path& directory) {
  return place(topology, policy, ranks, {}, oversubscription, directory);
}

Placement place(const Topology& topology, std::string_view policy, int ranks, Allotment allotment,
                const std::filesystem::path& directory) {
  return place(topology, policy, ranks, allotment, Oversubscription::refuse, directory);
}

std::vector<std::vector<int>> ranks_by_node(const Placement& placement) {
  std::vector<std::vector<int>> ranks;
  for (int rank = 0; rank < std::ssize(placement); ++rank) {
    const std::size_t node = placement[rank].node;
    ranks.resize(std::max(ranks.size(), node + 1));
    ranks[node].push_back(rank);
  }
  return ranks;
}

bool oversubscribed(const Placement& placement) {
  std::set<std::pair<int, int>> threads;
  for (const Location& location : placement) threads.emplace(location.node, location.thread);
  return threads.size() < placement.size();
}

}  // namespace shmsim
