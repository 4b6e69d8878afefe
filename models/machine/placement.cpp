#include "shmsim/models/machine/placement.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/models/machine/foreign_placements.hpp"
#include "shmsim/models/machine/rankfile.hpp"

namespace shmsim {
namespace {

constexpr std::size_t max_rankfile_bytes = 16 * mib;

constexpr std::string_view pe_modifier = ":pe=";

/// The number of cores for each rank in a sequence of ranks.
using Counts = std::span<const int>;

/// A kind of part of a machine.
using Part = int Location::*;

std::vector<int> first_integers(std::size_t count) {
  std::vector<int> integers(count);
  std::iota(integers.begin(), integers.end(), 0);
  return integers;
}

std::size_t find_pe(std::string_view policy) {
  return lower_case(policy).rfind(pe_modifier);
}

/// Returns thread number `sibling` of every core, grouped by the part that contains it.
Bindings threads_by_part(const Topology& topology, Part kind, std::size_t sibling) {
  Bindings parts;
  for (const Binding& core : core_bindings(topology.threads)) {
    if (sibling >= core.size()) continue;
    const std::size_t part = topology.threads[core[sibling]].location.*kind;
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

/// The parts of a machine by their names in `mpirun --map-by`.
struct MappingObject {
  std::string_view name;
  Part part;
};
constexpr auto mapping_objects = std::to_array<MappingObject>({
    {"hwthread", &Location::thread},
    {"core", &Location::core},
    {"l3cache", &Location::l3},
    {"numa", &Location::numa},
    {"socket", &Location::socket},
    {"package", &Location::socket},
    {"node", &Location::node},
});

/// The argument of `ppr:N:OBJECT`, which stands for processes per resource.
struct Pattern {
  explicit Pattern(std::string_view argument) {
    const std::vector<std::string_view> fields = split(argument, ':');
    if (fields.size() != 2) {
      refuse_foreign_placement(fmt::format("ppr:{}", argument));
      throw InputError("'ppr:{}' is not ppr:N:OBJECT, as in ppr:4:numa or ppr:4:numa:pe=4",
                       argument);
    }
    ranks = blaming("ppr", [&] { return parse_integer(fields[0], 1, max_threads); });
    object = parse_item("object for ppr", fields[1], mapping_objects);
  }

  std::size_t ranks = 0;
  MappingObject object{};
};

/// The lowest rank that is on none of the hosts.
int first_unbound(const std::vector<Host>& hosts) {
  std::vector<int> bound;
  for (const Host& host : hosts) bound.insert(bound.end(), host.ranks.begin(), host.ranks.end());
  std::ranges::sort(bound);
  int rank = 0;
  while (rank < std::ssize(bound) && bound[rank] == rank) ++rank;
  return rank;
}

/// A policy without its `:pe=N`.
struct PolicyName {
  explicit PolicyName(std::string_view policy) {
    const std::string_view base = policy.substr(0, find_pe(policy));
    const std::size_t colon = base.find(':');
    name = lower_case(colon == std::string_view::npos ? base : base.substr(0, colon + 1));
    argument = trim(base.substr(name.size()));
  }

  /// Whether the policy hands out a core's second thread while other cores are free.
  bool counts_threads() const { return name == "hwthread" || name == "cores:" || name == "ppr:"; }

  std::string name;  ///< With the colon, if the policy takes an argument.
  std::string_view argument;
};

/// Binds the ranks of a job to hardware threads, according to one placement policy.
class Binder {
 public:
  Binder(const Topology& topology, std::string_view policy, int ranks, NodeRequest request,
         Oversubscription oversubscription)
      : topology_(topology),
        policy_(policy),
        base_(policy),
        counts_(cores_per_rank(policy, ranks)),
        threaded_(std::ranges::any_of(counts_, [](int count) { return count > 1; })),
        request_(request),
        wraps_(oversubscription == Oversubscription::wrap && !threaded_ && base_.name != "ppr:") {}

  /// Returns a `Host` for each node that is used.
  std::vector<Host> hosts(const std::filesystem::path& directory) const {
    check_room();
    if (base_.name == "file:") return read_rankfile(directory / base_.argument);
    std::vector<Host> hosts = bind_while_room();
    if (const int placed = first_unbound(hosts); placed < ranks()) refuse_after(placed);
    return hosts;
  }

  /// Binds the ranks that fit. The policy must not be a rankfile.
  std::vector<Host> bind_while_room() const {
    return base_.name == "node" ? alternate_nodes() : fill_nodes();
  }

  /// How many ranks fit. Throws InputError if none does. The policy must not be a rankfile.
  int ranks_with_room() const {
    const int placed = first_unbound(bind_while_room());
    if (placed == 0) refuse_after(0);
    return placed;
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
  bool may_share_cores() const {
    return !threaded_ || base_.name == "hwthread" || base_.name == "cores:";
  }

  [[noreturn]] void refuse_after(std::size_t placed) const {
    std::string advice = "no part of the machine has enough free cores for the next";
    if (placed > 0 && std::cmp_equal(placed, request_.nodes * request_.ranks_per_node)) {
      advice = fmt::format("{} with --ppn {} cannot take more, so raise it or --nodes",
                           counted(request_.nodes, "node"), request_.ranks_per_node);
    } else if (base_.name == "ppr:" && placed == 0) {
      advice = fmt::format("that is more than fits on one {}", Pattern(base_.argument).object.name);
    } else if (base_.name == "ppr:") {
      advice = "raise its count, or give --ranks all";
    } else if (base_.name == "cores:") {
      advice = threaded_ ? "list as many cores for each as its pe says"
                         : "join cores with +, as in cores:0+12";
    }
    if (placed == 0) throw InputError("{} places no rank; {}", policy_, advice);
    throw InputError("{} places {} of {} ranks; {}", policy_, placed, ranks(), advice);
  }

  /// The most ranks to place on one node before starting the next.
  int ranks_per_node() const {
    if (request_.ranks_per_node > 0) return request_.ranks_per_node;
    const std::size_t usual =
        base_.counts_threads() ? topology_.threads.size() : topology_.cores.size();
    return static_cast<int>(std::max(usual, divide_up(ranks(), request_.nodes)));
  }

  std::vector<Host> fill_nodes() const {
    std::vector<Host> hosts;
    for (int first = 0; first < ranks() && std::ssize(hosts) < request_.nodes;) {
      const int offered = std::min(ranks_per_node(), ranks() - first);
      Host& host = hosts.emplace_back();
      host.bindings = bind_node(Counts(counts_).subspan(first, offered));
      while (host.ranks.size() < host.bindings.size()) host.ranks.push_back(first++);
      if (request_.ranks_per_node > 0 && std::ssize(host.ranks) < offered) break;
    }
    return hosts;
  }

  std::vector<Host> alternate_nodes() const {
    const int nodes = request_.nodes;
    std::vector<Host> hosts(std::min(nodes, ranks()));
    for (int rank = 0; rank < ranks(); ++rank) hosts[rank % nodes].ranks.push_back(rank);
    for (Host& host : hosts) {
      host.bindings = bind_node(counts_of(host));
      host.ranks.resize(host.bindings.size());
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
    if (base_.name == "cores:") return bind_listed(counts);
    if (base_.name == "ppr:") return bind_by_pattern(counts);
    Bindings bindings = base_.name == "hwthread"
                            ? round_robin({first_integers(topology_.threads.size())}, counts)
                            : bind_by_level(counts);
    for (std::size_t again = 0; wraps_ && bindings.size() < counts.size(); ++again) {
      bindings.push_back(bindings[again]);
    }
    return bindings;
  }

  Part round_robin_part() const {
    if (base_.name == "core" || base_.name == "slot") return &Location::node;
    const auto* object = std::ranges::find(mapping_objects, base_.name, &MappingObject::name);
    if (object != mapping_objects.end()) return object->part;
    const std::string_view typed = policy_.substr(0, find_pe(policy_));
    refuse_foreign_placement(typed);
    refuse_unknown("placement", typed, names_of(placement_forms, &PlacementForm::form));
  }

  /// Uses the first thread of every core before the second thread of any.
  Bindings bind_by_level(Counts counts) const {
    const Part kind = round_robin_part();
    Bindings bindings;
    for (std::size_t sibling = 0; sibling == 0 || may_share_cores(); ++sibling) {
      const Bindings more =
          round_robin(threads_by_part(topology_, kind, sibling), counts.subspan(bindings.size()));
      if (more.empty()) break;
      bindings.insert(bindings.end(), more.begin(), more.end());
    }
    return bindings;
  }

  /// Fills one object after another. Like Open MPI 5, it binds no rank if an object is too small.
  Bindings bind_by_pattern(Counts counts) const {
    const Pattern pattern(base_.argument);
    Bindings objects = threads_by_part(topology_, pattern.object.part, 0);
    for (std::size_t sibling = 1; may_share_cores(); ++sibling) {
      const Bindings more = threads_by_part(topology_, pattern.object.part, sibling);
      if (more.empty()) break;
      objects.resize(std::max(objects.size(), more.size()));
      for (std::size_t object = 0; object < more.size(); ++object) {
        objects[object].insert(objects[object].end(), more[object].begin(), more[object].end());
      }
    }
    Bindings bindings;
    for (const Binding& threads : objects) {
      const Counts own = counts.first(std::min(pattern.ranks, counts.size()));
      const Bindings more = round_robin({threads}, own);
      if (more.size() < own.size()) return {};
      bindings.insert(bindings.end(), more.begin(), more.end());
      counts = counts.subspan(own.size());
    }
    return bindings;
  }

  Bindings bind_listed(Counts counts) const {
    const Bindings cores = core_bindings(topology_.threads);
    const auto wanted = std::accumulate(counts.begin(), counts.end(), std::size_t{0});
    Bindings choices;
    for (const std::string_view range : split(base_.argument, '+')) {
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
                         counted(counts_[owners[at]], "core"), base_.argument);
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
  PolicyName base_;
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

int ranks_that_fill(const Topology& topology, std::string_view policy, int nodes, int most,
                    const std::filesystem::path& directory) {
  const PolicyName base(policy);
  if (base.name == "file:") {
    const std::filesystem::path path = directory / base.argument;
    return std::max(1, ranks_in_rankfile(read_text_file(path, max_rankfile_bytes), path.string()));
  }
  // One rank too many shows up a `ppr` that asks for more than a node has.
  const std::size_t places =
      base.counts_threads() ? topology.threads.size() + 1 : topology.cores.size();
  const auto offered = std::min(static_cast<int>(places) * nodes, most);
  return Binder(topology, policy, offered, {nodes}, Oversubscription::refuse).ranks_with_room();
}

bool has_room(const Topology& topology, std::string_view policy, int ranks, NodeRequest request) {
  if (ranks > std::ssize(topology.threads) * request.nodes) return false;
  if (PolicyName(policy).name == "file:") return true;
  const Binder binder(topology, policy, ranks, request, Oversubscription::refuse);
  return first_unbound(binder.bind_while_room()) == ranks;
}

bool is_by_thread(std::string_view policy) {
  return PolicyName(policy).name == "hwthread";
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

std::vector<Location> free_cores(const Topology& topology, const Placement& ranks,
                                 std::size_t most) {
  std::set<int> taken;
  for (const Location& rank : ranks) taken.insert(rank.core);
  std::vector<Location> free;
  for (const auto& [location, os_index] : topology.threads) {
    if (free.size() < most && taken.insert(location.core).second) free.push_back(location);
  }
  return free;
}

bool oversubscribed(const Placement& placement) {
  std::set<std::pair<int, int>> threads;
  for (const Location& location : placement) threads.emplace(location.node, location.thread);
  return threads.size() < placement.size();
}

}  // namespace shmsim
