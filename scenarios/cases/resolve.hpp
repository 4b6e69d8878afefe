// Resolves cases as the user gave them into runnable ones. All bad input is detected here, before
// any work starts.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/models/machine/machine.hpp"
#include "shmsim/models/machine/network.hpp"
#include "shmsim/scenarios/cases/notes.hpp"
#include "shmsim/scenarios/cases/scenario.hpp"

namespace shmsim {

enum class Backend : std::uint8_t { simulated, native };
inline constexpr std::array<std::string_view, 2> backend_names{"simulated", "native"};

struct ResolvedCase {
  Case asked;  ///< Its benchmark now has the algorithm, unless that is `auto`.
  Backend backend = Backend::simulated;
  std::shared_ptr<const Machine> machine;  ///< With the case's model parameters applied.
  std::shared_ptr<const Library> library;  ///< With the case's library settings applied.
  std::shared_ptr<const Placement> placement;
  /// With the case's network parameters applied. Null if the ranks are all on one node.
  std::shared_ptr<const Network> network;

  /// The shared memory of the queues on the fullest node.
  std::size_t queue_bytes() const;
  /// Whether the active ranks are on more than one node.
  bool crosses_nodes() const;
};

/// Cases that agree on a machine, a library or a placement share one, which is loaded once.
/// Everything here throws InputError, naming where the offending value was typed.
class Resolver {
 public:
  /// The registry must outlive the resolver and its cases.
  Resolver(const Registry& registry, Backend backend) : registry_(registry), backend_(backend) {}

  /// The scenario's cases, with a number for `--ranks all`. A sweep over several machines leaves
  /// out the ranks that only the others can hold.
  std::vector<Case> cases_of(const Scenario& scenario);

  /// Resolves `cases_of`, and drops the cases whose algorithm came from `all` and does not apply. A
  /// native run uses the host, whichever machine the scenario names. From a machine of the host's
  /// shape it takes the tables.
  std::vector<ResolvedCase> resolve(Scenario scenario);

  /// Throws if the case's algorithm does not apply, even if it came from `all`.
  ResolvedCase resolve_one(Case asked);

  /// From now on, `name` stands for this machine.
  void define(const std::string& name, Machine machine);

  std::shared_ptr<const Machine> machine_of(const Case& asked);
  /// The library has the overheads that were fitted for it on the machine, unless settings override
  /// them.
  std::shared_ptr<const Library> library_of(const Case& asked);
  std::shared_ptr<const Network> network_of(const Case& asked);

  /// What the user should know about the input as a whole, a sentence each.
  const std::vector<std::string>& notes() const { return notes_.sentences(); }

 private:
  std::shared_ptr<const Placement> placement_of(const Case& asked, const Topology& topology);
  void move_to_host(Scenario& scenario);
  ResolvedCase resolve(Case asked);
  void attach_network(ResolvedCase& resolved, const Case& asked);
  void set_benchmark_parameters(Case& asked);
  void check_free_cores(const Case& asked, const ResolvedCase& resolved);
  void note(const std::string& text) { notes_.add(text); }

  using Names = std::pair<std::string, std::string>;  // An object's name, and its settings as text.

  const Registry& registry_;
  Backend backend_;
  std::map<Names, std::shared_ptr<const Machine>> machines_;
  std::map<std::pair<std::string, Names>, std::shared_ptr<const Library>>
      libraries_;  // By machine.
  std::map<Names, std::shared_ptr<const Network>> networks_;
  std::map<std::string, int> nodes_checked_;  // The node count checked so far, by platform.
  // By the machine's name and threads, the policy, and the counts of the case.
  std::map<std::pair<Names, std::array<int, 4>>, std::shared_ptr<const Placement>> placements_;
  std::size_t ranks_placed_ = 0;
  Notes notes_;
};

/// Parses `KEY=VALUE`.
Setting setting_of(const InputValue& typed);
/// Whether the setting changes the library, rather than the machine, network or benchmark.
bool is_for_library(const InputValue& setting);

/// How the algorithm of a collective case is selected, assuming that the host permits CMA.
Selection selection_of(const ResolvedCase& resolved);

/// A shorter simulation of a case, for searches that compare many. Its library needs no warm-up to
/// pass its thresholds. Only a few calls are timed, unless the case gives their number.
ResolvedCase quick_case(ResolvedCase resolved);

}  // namespace shmsim
