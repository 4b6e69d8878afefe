#include "shmsim/tools/calibrate/matrix_data.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/statistics.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

using LatenciesByDistance = std::map<Level, std::vector<double>>;

/// A median of many pairs is worth more than one row of a benchmark.
constexpr double weight_of_a_median = 16;
/// The largest expected ratio between the quartiles at one distance. A larger one suggests that
/// pairs of another distance are mixed in.
constexpr double max_quartile_ratio = 2;

/// Two latencies differ clearly if their ratio exceeds this.
constexpr double clear_ratio = 1.5;
/// A numbering ties with the best one if its scatter is within this factor of the best's.
constexpr double tie_ratio = 1.25;
/// Two numberings agree if none of their medians differ by more than this factor.
constexpr double agreement_ratio = 1.1;

constexpr std::string_view advice =
    "give --machine the file that `lstopo FILE.xml` writes on that node";

struct Numbering {
  std::string name;
  std::vector<Location> cpus;
};

/// Returns the threads in the order of one CPU numbering. Consecutive cores go round robin over the
/// parts at level `alternating`, or stay in order if that is `node`.
std::vector<Location> numbered(const Topology& topology, Level alternating, bool siblings_last) {
  std::map<std::array<int, 3>, Location> ordered;
  std::map<int, int> cores_in_part;
  std::map<int, int> threads_in_core;
  for (const Topology::Thread& thread : topology.threads) {
    const Location& at = thread.location;
    const int part = at.part(alternating);
    const int sibling = threads_in_core[at.core]++;
    if (sibling == 0) ++cores_in_part[part];
    const int core = cores_in_part[part];
    ordered[siblings_last ? std::array{sibling, core, part} : std::array{core, part, sibling}] = at;
  }
  std::vector<Location> cpus;
  cpus.reserve(ordered.size());
  for (const auto& entry : ordered) cpus.push_back(entry.second);
  return cpus;
}

/// Returns the distinct common numberings, with the topology's own first.
std::vector<Numbering> numberings_of(const Topology& topology) {
  std::vector<Topology::Thread> threads = topology.threads;
  std::ranges::sort(threads, {}, &Topology::Thread::os_index);
  std::vector<Numbering> all{{"as in the topology"}};
  for (const Topology::Thread& thread : threads) all.front().cpus.push_back(thread.location);

  const bool has_siblings = topology.threads.size() > topology.cores.size();
  for (const auto& [part, name] : {std::pair{Level::node, "core by core"},
                                   {Level::socket, "round robin over the sockets"},
                                   {Level::numa, "round robin over the NUMA nodes"}}) {
    for (const bool siblings_last : {false, true}) {
      std::vector<Location> cpus = numbered(topology, part, siblings_last);
      if (std::ranges::count(all, cpus, &Numbering::cpus) > 0) continue;
      all.push_back(
          {std::string(name) + (has_siblings && siblings_last ? ", second threads last" : ""),
           std::move(cpus)});
    }
  }
  return all;
}

/// Whether one CPU's latencies contradict its distances. They do if, for some distance, the farther
/// peers that are clearly faster than its median number at least half of its own peers.
bool is_inverted(const LatenciesByDistance& peers) {
  for (auto near = peers.begin(); near != peers.end(); ++near) {
    const double limit = median(near->second) / clear_ratio;
    std::size_t faster = 0;
    for (auto far = std::next(near); far != peers.end(); ++far) {
      faster += std::ranges::count_if(far->second, [&](double ns) { return ns < limit; });
    }
    if (2 * faster >= near->second.size()) return true;
  }
  return false;
}

/// Whether the matrix rules out the numbering. A few noisy rows are not enough for that.
bool contradicts(const LatencyMatrix& matrix, const std::vector<Location>& cpus) {
  std::size_t inverted = 0;
  for (std::size_t a = 0; a < cpus.size(); ++a) {
    LatenciesByDistance peers;
    for (std::size_t b = 0; b < cpus.size(); ++b) {
      if (a == b) continue;
      peers[distance(cpus[a], cpus[b])].push_back(matrix.ns[std::max(a, b)][std::min(a, b)]);
    }
    if (is_inverted(peers)) ++inverted;
  }
  return 4 * inverted > cpus.size();
}

LatenciesByDistance grouped(const LatencyMatrix& matrix, const std::vector<Location>& cpus) {
  LatenciesByDistance latencies;
  for (std::size_t a = 0; a < cpus.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      latencies[distance(cpus[a], cpus[b])].push_back(matrix.ns[a][b]);
    }
  }
  return latencies;
}

/// The statistics of the matrix under one numbering.
struct NumberingScore {
  NumberingScore(const LatencyMatrix& matrix, const Numbering& of) : numbering(&of) {
    for (const auto& [level, latencies] : grouped(matrix, of.cpus)) {
      const double middle = medians.emplace_back(median(latencies));
      for (const double ns : latencies) scatter += std::abs(std::log(ns / middle));
    }
  }

  bool agrees_with(const NumberingScore& other) const {
    return std::ranges::equal(medians, other.medians, [](double a, double b) {
      return std::max(a, b) <= agreement_ratio * std::min(a, b);
    });
  }

  const Numbering* numbering;
  std::vector<double> medians;  ///< By distance.
  /// The total log deviation of all pairs from the median of their distance.
  double scatter = 0;
};

/// Groups the matrix's latencies by distance. Its rows are in the order of the system's CPU
/// numbers, which depend on the firmware, so a preset or a synthetic topology cannot know them.
/// This picks the common numbering that fits the latencies best, and adds a note if that is not the
/// topology's own. Throws InputError if none fits, or if two fit and disagree.
LatenciesByDistance latencies_by_distance(const LatencyMatrix& matrix, const Machine& machine,
                                          std::vector<std::string>& notes) {
  const Topology& topology = machine.topology();
  if (matrix.ns.size() != topology.threads.size()) {
    throw InputError("{} is a matrix of {} hardware threads, but the machine has {}", matrix.source,
                     matrix.ns.size(), topology.threads.size());
  }
  std::vector<Numbering> numberings = numberings_of(topology);
  // lstopo's XML has the node's real numbering, so that is used unless the matrix contradicts it.
  const bool is_from_lstopo = machine.topology_text().language == TopologyText::Language::xml;
  if (is_from_lstopo && !contradicts(matrix, numberings.front().cpus)) numberings.resize(1);
  std::vector<NumberingScore> scores;
  for (const Numbering& numbering : numberings) {
    if (!contradicts(matrix, numbering.cpus)) scores.emplace_back(matrix, numbering);
  }
  if (scores.empty()) {
    throw InputError(
        "{} does not suit the machine: however its CPUs are usually numbered, near ones would be "
        "slower than far ones; {}",
        matrix.source, advice);
  }

  const double least = std::ranges::min(scores, {}, &NumberingScore::scatter).scatter;
  std::erase_if(scores, [&](const NumberingScore& one) { return one.scatter > tie_ratio * least; });
  const Numbering& chosen = *scores.front().numbering;
  for (const NumberingScore& other : scores) {
    if (other.agrees_with(scores.front())) continue;
    throw InputError("{} does not show whether its CPUs are numbered {} or {}; {}", matrix.source,
                     chosen.name, other.numbering->name, advice);
  }
  if (&chosen != &numberings.front()) {
    notes.push_back(fmt::format("the latencies of {} show that its CPUs are numbered {}",
                                matrix.source, chosen.name));
  }
  return grouped(matrix, chosen.cpus);
}

}  // namespace

std::vector<DataPoint> data_of(const LatencyMatrix& matrix, const Machine& machine,
                               std::vector<std::string>& notes) {
  std::vector<DataPoint> data;
  for (const auto& [level, ns] : latencies_by_distance(matrix, machine, notes)) {
    const std::string name =
        fmt::format("{}: pairs {}", matrix.source, name_of(level, distance_phrases));
    if (quantile(ns, 0.75) > max_quartile_ratio * quantile(ns, 0.25)) {
      notes.push_back(fmt::format(
          "{} range from {:.0f} to {:.0f} ns; does the topology have all the L3s and NUMA nodes?",
          name, std::ranges::min(ns), std::ranges::max(ns)));
    }
    data.push_back({name,
                    median(ns) / 1000,
                    weight_of_a_median,
                    {.group = name},
                    [apart = level](const CandidateModel& candidate, Precision /*precision*/) {
                      return single_time(candidate.parameters.line_ns[apart]);
                    }});
  }
  return data;
}

}  // namespace shmsim
