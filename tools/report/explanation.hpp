// What runs in a simulated case, and where the time of one of its calls goes.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/sim/observers/trace_file.hpp"

namespace shmsim {

/// A collective that a rank called: either the benchmark's own, or one that a composition calls.
struct Step {
  int depth;  ///< The number of collectives that enclose it.
  Shape shape;
  Selection selection;
  Instant from;
  Instant until;
};

struct RankTimes {
  Duration entry;  ///< Relative to the first rank's entry.
  sim::Breakdown inside;
  Duration on_path;
};

struct Resource {
  std::string name;
  Duration busy;
};

struct RemotePages {
  std::string name;  ///< The name of the allocation.
  sim::RemoteUse use;
};

/// A part of `latency_us`.
struct Term {
  std::string_view name;
  std::string_view key;  ///< For CSV and JSON.
  double us = 0;
};

/// The terms are in this order: the activities on the critical path, its two parts between nodes,
/// skew, and the other calls.
inline constexpr std::size_t activity_terms = 7;
inline constexpr std::size_t compute_term = activity_terms - 1;
inline constexpr std::size_t cards_term = activity_terms;
inline constexpr std::size_t network_term = activity_terms + 1;
inline constexpr std::size_t path_terms = activity_terms + 2;
using Terms = std::array<Term, path_terms + 2>;
inline constexpr Terms blank_terms{{{sim::activity_names[0], "software_us"},
                                    {sim::activity_names[1], "line_transfers_us"},
                                    {sim::activity_names[2], "copying_us"},
                                    {sim::activity_names[3], "reduction_us"},
                                    {sim::activity_names[4], "kernel_copy_us"},
                                    {sim::activity_names[5], "queueing_us"},
                                    {sim::activity_names[6], "computation_us"},
                                    {"network cards", "network_cards_us"},
                                    {"network", "network_us"},
                                    {"skew", "skew_us"},
                                    {"other calls", "other_calls_us"}}};

struct Explanation {
  /// The length of the lists of resources, cache lines and remote pages is limited to this.
  static constexpr std::size_t most_listed = 10;

  /// The terms add up to `latency_us`.
  Terms terms() const;
  /// Whether text shows the term. The network's terms are omitted for a case on one node, and
  /// computation if there is none.
  bool shows(std::size_t term) const {
    if (term == compute_term) return path.parts[sim::Activity::compute] > Duration{};
    return result.resolved.network || (term != cards_term && term != network_term);
  }
  /// Counts how often the critical path moves from one rank to another, by distance. The last entry
  /// counts moves between nodes.
  std::array<int, level_names.size() + 1> hand_overs() const;
  bool is_one_sided() const { return result.resolved.asked.benchmark.op->is_one_sided(); }
  /// Whether the algorithm of any step is an extrapolated choice.
  bool extrapolated() const;
  std::size_t moved(sim::Activity activity) const;
  /// The share of the call's span for which the resource is busy.
  double utilisation(const Resource& resource) const;

  Result result;       ///< The same as `simulate` gives.
  int call = 0;        ///< The index of the explained call among the timed calls.
  int operations = 1;  ///< A call's time divided by this gives `latency_us`.

  int steps_rank = 0;       ///< The lowest rank among those with the most steps.
  std::vector<Step> steps;  ///< That rank's steps, in the order in which they begin.
  Traffic traffic;          ///< Summed over all ranks.
  std::map<sim::Activity, std::size_t> moved_bytes;

  Instant first_entry;
  Duration span{};  ///< From the first entry to the last exit.
  sim::CriticalPath path;
  /// How much earlier a rank enters than the critical path begins, and leaves than it ends. Both
  /// are means over the timed ranks.
  double early_entry_us = 0;
  double early_exit_us = 0;
  std::vector<RankTimes> ranks;

  std::vector<Resource> resources;  ///< Every resource that was used.
  std::vector<Resource> busiest;
  sim::LineRanking contended;
  sim::LineRanking falsely_shared;
  sim::RemoteUse all_remote;
  std::vector<RemotePages> remote;
};

/// How many times each byte of a message is copied. Nothing if the protocol sends no messages.
std::optional<int> copies_of(Protocol protocol);

/// Receives the recorded call. The first span of each track is the call itself.
using OnRecorded = std::function<void(const sim::CallLog&, const sim::CriticalPath&,
                                      const std::vector<sim::Track>&)>;

/// Simulates the case twice: first to find the timed call that is nearest to the mean, and then to
/// record that call. Throws RunError.
Explanation explain(const ResolvedCase& resolved, const OnRecorded& on_recorded = {});

}  // namespace shmsim
