#include "shmsim/models/machine/placement.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/models/machine/rankfile.hpp"

namespace shmsim {
namespace {

constexpr std::size_t max_rankfile_bytes = 16 * mib;

constexpr std::string_view pe_modifier = ":pe=";

/// The number of cores for each rank in a sequence of ranks.
using Counts = std::span<const int>;

std::vector<int> first_integers(std::size_t count) {
  std::vector<int> integers(count);
  std::iota(integers.begin(), integers.end(), 0);
  return integers;
}

std::size_t find_pe(std::string_view policy) {
  return lower_case(policy).rfind(pe_modifier);
}

/// Returns thread number `sibling` of every core, grouped by the part of `level` that contains it.
Bindings threads_by_part(const Topology& topology, Level level, std::size_t sibling) {
  Bindings parts;
  for (const Binding& core : core_bindings(topology.threads)) {
    if (sibling >= core.size()) continue;
    const std::size_t part = topology.threads[core[sibling]].location.part(level);
    parts.resize(std::max(parts.size(), part + 1));
    parts[part].push_back(core[sibling]);
  }
  return parts;
}

/// Each rank takes the first free threads of the next part that has enough. Stops at the first rank
/// that fits in none.
Bindings round_robin(Bindings parts, Counts counts) {
  Bindings bindings;
  std::size_t next = 0;
  for (std::size_t skipped = 0; bindings.size() < counts.size() && skipped < parts.size();) {
    Binding& part = parts[next++ % parts.size()];
    const int count = counts[bindings.size()];
    if (std::ssize(part) < count) {
      ++skipped;
      continue;
    }
    bindings.emplace_back(part.begin(), part.begin() + count);
    part.erase(part.begin(), part.begin() + count);
    skipped = 0;
  }
  return bindings;
}

/// Binds the ranks of a job to hardware threads, according to one placement policy.
class Binder {
 public:
  Binder(const Topology& topology, std::string_view policy, int ranks, NodeRequest request,
         Oversubscription oversubscription)
      : topology_(topology),
        policy_(policy),
        counts_(cores_per_rank(policy, ranks)),
        threaded_(std::ranges::any_of(counts_, [](int count) { return count > 1; })),
        request_(request),
        wraps_(oversubscription == Oversubscription::wrap && !threaded_) {
    const std::string_view base = policy.substr(0, find_pe(policy));
    const std::size_t colon = base.find(':');
    name_ = lower_case(colon == std::string_view::npos ? base : base.substr(0, colon + 1));
    argument_ = trim(base.substr(name_.size()));
  }

  /// Returns a `Host` for each node that is used.
  std::vector<Host> hosts(const std::filesystem::path& directory) const {
    check_room();
    if (name_ == "file:") return read_rankfile(directory / argument_);
    return name_ == "node" ? alternate_nodes() : fill_nodes();
  }

 private:
  int ranks() const { return static_cast<int>(counts_.size()); }

  void check_room() const {
    const int nodes = request_.nodes;
    const std::string whose = nodes == 1 ? "the machine's" : fmt::format("the {} nodes'", nodes);
    if (ranks() > std::ssize(topology_.threads) * nodes && !wraps_) {
      throw InputError(
          "{} ranks are more than {} {} hardware threads, and time-sharing is not simulated",
          ranks(), whose, topology_.threads.size() * nodes);
    }
    const auto needed = std::accumulate(counts_.begin(), counts_.end(), std::size_t{0});
    if (threaded_ && !may_share_cores() && needed > topology_.cores.size() * nodes) {
      throw InputError(
          "{} ranks placed by {} need {} cores for their threads, which is more than {} {}",
          ranks(), policy_, needed, whose, topology_.cores.size() * nodes);
    }
  }

  /// Multi-threaded ranks may use the second thread of a core only under a policy that explicitly
  /// asks for it.
  bool may_share_cores() const { return !threaded_ || name_ == "hwthread" || name_ == "cores:"; }

  [[noreturn]] void refuse_after(std::size_t placed) const {
    std::string_view advice = "no part of the machine has enough free cores for the next";
    if (name_ == "cores:") {
      advice = threaded_ ? "list as many cores for each as its pe says"
                         : "join cores with +, as in cores:0+12";
    }
    throw InputError("{} places {} of {} ranks; {}", policy_, placed, ranks(), advice);
  }

  /// The most ranks to place on one node before starting the next.
  int ranks_per_node() const {
    if (request_.ranks_per_node > 0) return request_.ranks_per_node;
    const std::size_t usual = name_ == "hwthread" || name_ == "cores:" ? topology_.threads.size()
                                                                       : topology_.cores.size();
    return static_cast<int>(std::max(usual, divide_up(ranks(), request_.nodes)));
  }

  std::vector<Host> fill_nodes() const {
    std::vector<Host> hosts;
    for (int first = 0; first < ranks();) {
      if (std::ssize(hosts) == request_.nodes) refuse_after(first);
      const int offered = std::min(ranks_per_node(), ranks() - first);
      Host& host = hosts.emplace_back();
      host.bindings = bind_node(Counts(counts_).subspan(first, offered));
      while (host.ranks.size() < host.bindings.size()) host.ranks.push_back(first++);
      if (request_.ranks_per_node > 0 && std::ssize(host.ranks) < offered) refuse_after(first);
    }
    return hosts;
  }

  std::vector<Host> alternate_nodes() const {
    const int nodes = request_.nodes;
    std::vector<Host> hosts(std::min(nodes, ranks()));
    for (int rank = 0; rank < ranks(); ++rank) hosts[rank % nodes].ranks.push_back(rank);
    for (Host& host : hosts) {
      host.bindings = bind_node(counts_of(host));
      if (host.bindings.size() < host.ranks.size()) refuse_after(host.ranks[host.bindings.size()]);
    }
    return hosts;
  }

  std::vector<Host> read_rankfile(const std::filesystem::path& path) const {
    std::vector<Host> hosts = parse_rankfile(read_text_file(path, max_rankfile_bytes),
                                             path.string(), topology_, ranks(), request_.nodes);
    for (Host& host : hosts) {
      Bindings choices;
      for (std::size_t member = 0; member < host.ranks.size(); ++member) {
        choices.insert(choices.end(), counts_[host.ranks[member]], host.bindings[member]);
      }
      host.bindings = pin(choices, counts_of(host), host.ranks);
    }
    return hosts;
  }

  std::vector<int> counts_of(const Host& host) const {
    std::vector<int> counts;
    counts.reserve(host.ranks.size());
    for (const int rank : host.ranks) counts.push_back(counts_[rank]);
    return counts;
  }

  /// Returns bindings for as many of the ranks as fit on one node.
  Bindings bind_node(Counts counts) const {
    if (name_ == "cores:") return bind_listed(counts);
    Bindings bindings = name_ == "hwthread"
                            ? round_robin({first_integers(topology_.threads.size())}, counts)
                            : bind_by_level(counts);
    for (std::size_t again = 0; wraps_ && bindings.size() < counts.size(); ++again) {
      bindings.push_back(bindings[again]);
    }
    return bindings;
  }

  /// Uses the first thread of every core before the second thread of any.
  Bindings bind_by_level(Counts counts) const {
    static const std::map<std::string, Level> levels{
        {"core", Level::node}, {"slot", Level::node},     {"l3cache", Level::l3},
        {"numa", Level::numa}, {"socket", Level::socket}, {"package", Level::socket},
        {"node", Level::node}};
    if (!levels.contains(name_)) {
      refuse_unknown("placement", policy_.substr(0, find_pe(policy_)),
                     names_of(placement_forms, &PlacementForm::form));
    }
    Bindings bindings;
    for (std::size_t sibling = 0; sibling == 0 || may_share_cores(); ++sibling) {
      const Bindings more = round_robin(threads_by_part(topology_, levels.at(name_), sibling),
                                        counts.subspan(bindings.size()));
      if (more.empty()) break;
      bindings.insert(bindings.end(), more.begin(), more.end());
    }
    return bindings;
  }

  Bindings bind_listed(Counts counts) const {
    const Bindings cores = core_bindings(topology_.threads);
    const auto wanted = std::accumulate(counts.begin(), counts.end(), std::size_t{0});
    Bindings choices;
    for (const std::string_view range : split(argument_, '+')) {
      for (const int core : parse_index_range("core", range, static_cast<int>(cores.size()))) {
        if (choices.size() < wanted) choices.push_back(cores[core]);
      }
    }
    return pin(choices, counts, first_integers(counts.size()));
  }

  /// Each choice is a set of threads. This takes the least loaded thread of each, starting with the
  /// smallest sets. Each rank owns as many consecutive choices as its count says. If the choices
  /// run out, the remaining ranks stay unbound.
  Bindings pin(const Bindings& choices, Counts counts, const std::vector<int>& ranks) const {
    std::vector<int> owners;
    for (std::size_t member = 0; owners.size() < choices.size(); ++member) {
      owners.insert(owners.end(), counts[member], ranks[member]);
    }
    std::vector<int> order = first_integers(choices.size());
    std::ranges::sort(order, {}, [&](int at) { return std::pair(choices[at].size(), at); });
    std::vector<int> thread_loads(topology_.threads.size());
    std::vector<int> core_loads(topology_.cores.size());
    Binding taken(choices.size());
    for (const int at : order) {
      taken[at] = std::ranges::min(choices[at], {}, [&](int thread) {
        return std::pair(thread_loads[thread], core_loads[topology_.threads[thread].location.core]);
      });
      const int core = topology_.threads[taken[at]].location.core;
      if (core_loads[core]++ > 0 && !may_share_cores()) {
        throw InputError("rank {} needs {} to itself, and {} leaves it fewer", owners[at],
                         counted(counts_[owners[at]], "core"), argument_);
      }
      if (thread_loads[taken[at]]++ > 0 && !wraps_) {
        throw InputError(
            "rank {} finds no free hardware thread on core {}, and time-sharing is not simulated",
            owners[at], core);
      }
    }
    return round_robin({taken}, counts);
  }

  const Topology& topology_;
  std::string_view policy_;
  std::string name_;  // The policy's name, including the colon if it takes an argument.
  std::string_view argument_;
  std::vector<int> counts_;
  bool threaded_;
  NodeRequest request_;
  bool wraps_;
};

Placement placement_of(const Topology& topology, const std::vector<Host>& hosts, int ranks) {
  Placement placement(ranks);
  for (int node = 0; node < std::ssize(hosts); ++node) {
    const Host& host = hosts[node];
    for (std::size_t member = 0; Location location : placement_of(topology, host.bindings)) {
      location.node = node;
      placement[host.ranks[member++]] = location;
    }
  }
  return placement;
}

}  // namespace

std::vector<int> cores_per_rank(std::string_view policy, int ranks) {
  std::vector<int> counts;
  if (const std::size_t pe = find_pe(policy); pe != std::string_view::npos) {
    for (const std::string_view count : split(policy.substr(pe + pe_modifier.size()), '+')) {
      counts.push_back(
          static_cast<int>(blaming("pe", [&] { return parse_integer(count, 1, max_threads); })));
    }
  }
  const int others = counts.empty() ? 1 : counts.back();
  counts.resize(ranks, others);
  return counts;
}

std::string with_cores_per_rank(std::string_view policy, std::span<const int> cores) {
  while (cores.size() > 1 && cores.back() == cores[cores.size() - 2]) {
    cores = cores.first(cores.size() - 1);
  }
  if (find_pe(policy) != std::string_view::npos || (cores.size() == 1 && cores.front() == 1)) {
    return std::string(policy);
  }
  return fmt::format("{}{}{}", policy, pe_modifier, fmt::join(cores, "+"));
}

Placement place(const Topology& topology, std::string_view policy, int ranks,
                Oversubscription oversubscription, const std::filesystem::path& directory) {
  const Binder binder(topology, policy, ranks, {}, oversubscription);
  return placement_of(topology, binder.hosts(directory), ranks);
}

Bindings bind_ranks(const Topology& topology, std::string_view policy, int ranks,
                    const std::filesystem::path& directory) {
  const Binder binder(topology, policy, ranks, {}, Oversubscription::refuse);
  return binder.hosts(directory).front().bindings;
}

Placement place(const Topology& topology, std::string_view policy, int ranks, NodeRequest request,
                const std::filesystem::path& directory) {
  const Binder binder(topology, policy, ranks, request, Oversubscription::refuse);
  return placement_of(topology, binder.hosts(directory), ranks);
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
