// The user's own MPI library, which `--mpi` names, as a way to measure cases.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/tools/mpi/driver_case.hpp"
#include "shmsim/tools/mpi/identity.hpp"

namespace shmsim {

struct RealTiming {
  std::chrono::microseconds budget = usual_budget;
  std::uint64_t seed = 0;  ///< For the order of the cases.
  /// Shell commands that override the cases' own variables, each ended by `;`.
  std::string environment;
};

class RealMpi {
 public:
  /// Compiles the driver, and starts one job. `launcher` may be empty. Throws InputError or
  /// RunError. `plugins` are the sources of those in the registry.
  RealMpi(const std::string& wrapper, const std::string& launcher, const Registry& registry,
          std::vector<std::string> plugins = {});

  const Driver& driver() const { return driver_; }
  const MpiIdentity& identity() const { return identity_; }
  /// One sentence on what the library is, and how it is simulated.
  std::string summary() const;
  /// Differs between libraries whose times must not be mixed.
  std::string fingerprint() const;

  /// Makes the library's profile that of the scenario. Throws InputError if the scenario names
  /// another, unless that is shmsim's own, whose collectives are then preloaded into the library.
  /// With plugins, that is the default.
  void adopt(Scenario& scenario) const;
  /// The machine, with the library configured as it is here.
  Machine configured(Machine machine) const;

  /// Throws InputError if the library cannot be made to run the case.
  void check(const ResolvedCase& resolved) const;
  /// The scenario's cases on this host. Those from `--algorithm all` that the library cannot be
  /// made to run are dropped. Throws InputError for any other that it cannot run.
  std::vector<ResolvedCase> resolve(const Scenario& scenario, Resolver& resolver) const;

  /// Times the cases that have no measurement, and calls `on_result` with the index of each.
  void complete(std::vector<Result>& results, const RealTiming& how, const OnProgress& on_progress,
                const std::function<void(std::size_t)>& on_result) const;
  /// Times each case once.
  std::vector<Result> sweep(std::vector<ResolvedCase> cases, const RealTiming& how,
                            const OnProgress& on_progress = {}) const;

 private:
  std::string environment_for(const ResolvedCase& resolved) const;
  std::string environment_for_preloaded(const ResolvedCase& resolved) const;

  MpiWrapper wrapper_;
  Driver driver_;
  MpiIdentity identity_;
  std::vector<std::string> plugins_;
  mutable std::optional<std::string> preloading_;  // The commands that all preloaded jobs share.
};

/// Whether `--mpi` runs this profile by preloading its collectives. That is so for shmsim's own.
bool is_preloaded(const Profile& profile);

/// Fills in the algorithm and the protocol, which a real library does not report, from its profile.
void add_what_ran(Result& result);

}  // namespace shmsim
