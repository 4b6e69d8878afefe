// What runs in a simulated case, and where the time of one of its calls goes.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/sim/observers/trace.hpp"

namespace shmsim {

/// A collective that a rank called: the benchmark's own, or one that another is composed of.
struct Step {
  int depth;  ///< How many others it is inside.
  Shape shape;
  Selection selection;
  Instant from;
  Instant until;
};

struct RankTimes {
  Duration entry;  ///< After the first rank's.
  sim::Breakdown inside;
  Duration on_path;
};

struct Resource {
  std::string name;
  Duration busy;
};

struct RemotePages {
  std::string name;  ///< Of the allocation.
  sim::RemoteUse use;
};

/// A part of `latency_us`.
struct Term {
  std::string_view name;
  std::string_view key;  ///< For CSV and JSON.
  double us = 0;
};

/// The activities of the critical path, its two parts between nodes, then skew and the other calls.
inline constexpr std::size_t activity_terms = 6;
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
                                    {"network cards", "network_cards_us"},
                                    {"network", "network_us"},
                                    {"skew", "skew_us"},
                                    {"other calls", "other_calls_us"}}};

struct Explanation {
  /// Of resources, lines and remote pages, only so many are kept.
  static constexpr std::size_t most_listed = 10;

  /// They add up to `latency_us`.
  Terms terms() const;
  /// On one node, those between nodes are left out of any text.
  bool shows(std::size_t term) const {
    return result.resolved.network || (term != cards_term && term != network_term);
  }
  /// The times that the path goes from one rank to another: by their distance, then between nodes.
  std::array<int, level_names.size() + 1> hand_overs() const;
  bool is_one_sided() const { return shmsim::is_one_sided(result.resolved.asked.benchmark.op); }
  /// Whether the algorithm of any step is an extrapolated choice.
  bool extrapolated() const;
  std::size_t moved(sim::Activity activity) const;
  /// What share of the call's span a resource is busy for.
  double utilisation(const Resource& resource) const;

  Result result;       ///< As `simulate` has it.
  int call = 0;        ///< Among the timed calls, from 0.
  int operations = 1;  ///< What `latency_us` divides a call by.

  int guide = 0;            ///< The first of the ranks with the most steps.
  std::vector<Step> steps;  ///< Of that rank, in the order in which they begin.
  Traffic traffic;          ///< Of all ranks.
  std::map<sim::Activity, std::size_t> moved_bytes;

  Instant first_entry;
  Duration span{};  ///< From the first entry to the last exit.
  sim::CriticalPath path;
  /// Means over the ranks that keep time: from entry to the path's beginning, and exit to its end.
  double early_entry_us = 0;
  double early_exit_us = 0;
  std::vector<RankTimes> ranks;

  std::vector<Resource> resources;  ///< All that were used.
  std::vector<Resource> busiest;
  sim::LineRanking contended;
  sim::LineRanking falsely_shared;
  sim::RemoteUse all_remote;
  std::vector<RemotePages> remote;

  Duration trace_grain{};  ///< What the trace merged activities to, if it did.
};

/// How often each byte of a message is copied. Nothing if there are no messages.
std::optional<int> copies_of(Protocol protocol);

/// Simulates the case twice: to find the timed call that is nearest to the mean, and to record it.
/// Adds the call to `trace` under `title`, unless that is null. Throws RunError.
Explanation explain(const ResolvedCase& resolved, sim::Trace* trace = nullptr,
                    const std::string& title = {});

}  // namespace shmsim
