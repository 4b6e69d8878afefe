// From what was asked to what runs. All bad input is found here, before any work starts.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/models/machine/machine.hpp"
#include "shmsim/models/machine/network.hpp"
#include "shmsim/scenarios/cases/scenario.hpp"

namespace shmsim {

enum class Backend : std::uint8_t { simulated, native };
inline constexpr std::array<std::string_view, 2> backend_names{"simulated", "native"};

struct ResolvedCase {
  Case asked;  ///< Its benchmark now has the algorithm, unless that is `auto`.
  Backend backend = Backend::simulated;
  std::shared_ptr<const Machine> machine;  ///< With the model parameters among the settings.
  std::shared_ptr<const Library> library;  ///< With the other settings.
  std::shared_ptr<const Placement> placement;
  /// With its parameters among the settings. Null if the ranks are all on one node.
  std::shared_ptr<const Network> network;

  /// The shared memory of the queues on the fullest node.
  std::size_t queue_bytes() const;
  /// Whether the ranks that take part do.
  bool crosses_nodes() const;
};

/// Cases that agree on a machine, a library or a placement share one, which is loaded once.
/// Everything here throws InputError, naming where the offending value was typed.
class Resolver {
 public:
  /// The registry outlives the resolver and its cases.
  Resolver(const Registry& registry, Backend backend) : registry_(registry), backend_(backend) {}

  /// Leaves out the algorithms of `all` that do not apply. A native run is on the host, whichever
  /// machine the scenario names.
  std::vector<ResolvedCase> resolve(Scenario scenario);

  /// A case that its algorithm cannot take is an error.
  ResolvedCase resolve_one(Case asked);

  /// From now on, `name` stands for this machine.
  void define(const std::string& name, Machine machine);

  std::shared_ptr<const Machine> machine_of(const Case& asked);
  /// With the overheads that were fitted to it on the machine, unless settings say otherwise.
  std::shared_ptr<const Library> library_of(const Case& asked);
  std::shared_ptr<const Network> network_of(const Case& asked);

  /// What the user should know about the input as a whole, a sentence each.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  std::shared_ptr<const Placement> placement_of(const Case& asked, const Topology& topology);
  ResolvedCase resolve(Case asked);
  void connect(ResolvedCase& resolved, const Case& asked);
  void set_workload(Case& asked);
  void note(const std::string& text);

  using Names = std::pair<std::string, std::string>;  // Of the thing, and of its settings.

  const Registry& registry_;
  Backend backend_;
  std::map<Names, std::shared_ptr<const Machine>> machines_;
  std::map<std::pair<std::string, Names>, std::shared_ptr<const Library>>
      libraries_;  // By machine.
  std::map<Names, std::shared_ptr<const Network>> networks_;
  std::map<std::string, int> nodes_checked_;  // Of each platform.
  std::map<std::pair<Names, std::array<int, 3>>, std::shared_ptr<const Placement>> placements_;
  std::size_t ranks_placed_ = 0;
  std::vector<std::string> notes_;
};

/// Of `KEY=VALUE`.
Setting setting_of(const Typed& typed);
/// As opposed to the machine, the network or the operation.
bool is_for_library(const Typed& setting);

/// How a collective case comes to the algorithm that runs, if the host refuses nothing.
Selection selection_of(const ResolvedCase& resolved);

}  // namespace shmsim
