// A node to simulate or to run on: its topology, its parameters, and how far they can be trusted.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/models/machine/observed_error.hpp"
#include "shmsim/models/machine/parameters.hpp"
#include "shmsim/models/machine/topology.hpp"

namespace shmsim {

/// Where a parameter's value came from.
enum class ParameterOrigin : std::uint8_t {
  measured,   ///< Measured by a probe of that one quantity.
  fitted,     ///< Fitted to timings of this machine.
  estimated,  ///< Taken from data sheets, or from a similar machine.
  user,       ///< Given with `--set`.
  assumed,    ///< The default, which is not specific to this machine.
};
inline constexpr std::array<std::string_view, 5> origin_names{"measured", "fitted", "estimated",
                                                              "user", "default"};

/// A library's software overheads on one machine, in cycles, keyed by the name of the setting.
using FittedOverheads = std::map<std::string, double>;

class Machine {
 public:
  /// The machine starts with the default parameters. Throws InputError.
  Machine(std::string name, TopologyText topology, std::string description = {});

  const std::string& name() const { return name_; }
  const std::string& description() const { return description_; }
  const Topology& topology() const { return topology_; }
  const TopologyText& topology_text() const { return topology_text_; }
  const MachineParameters& parameters() const { return parameters_; }

  void rename(std::string name) { name_ = std::move(name); }

  double value(const ParameterField& field) const;
  ParameterOrigin origin(const ParameterField& field) const;
  /// Throws InputError if the value is outside the field's range.
  void set(const ParameterField& field, double value, ParameterOrigin origin);

  /// Whether a parameter was set with that origin.
  bool has(ParameterOrigin origin) const;
  /// Whether an error was observed with exactly the present topology and parameters.
  bool calibrated() const;
  /// Returns "calibrated" if `calibrated()` holds. Otherwise returns "estimated" if any parameter
  /// is measured, fitted or estimated, and "uncalibrated" if none is.
  std::string_view calibration() const;
  /// Counts the parameters by origin, as in "12 measured, 20 fitted, 9 default".
  std::string origins_summary() const;

  /// The fitted overheads, keyed by library.
  const std::map<std::string, FittedOverheads>& overheads() const { return overheads_; }
  FittedOverheads overheads(const std::string& library) const;
  /// Throws InputError if the cycles are negative.
  void set_overhead(const std::string& library, const std::string& key, double cycles);

  const std::vector<ObservedError>& observed_errors() const { return observed_errors_; }
  void set_observed_errors(std::vector<ObservedError> errors) {
    observed_errors_ = std::move(errors);
  }
  /// A hash of everything in the machine that affects a prediction: the topology, the parameters
  /// and the overheads of `library`.
  std::string model_digest(const std::string& library) const;
  /// Whether the error has a scope, and the machine has not changed since it was observed.
  bool is_current(const ObservedError& seen) const;

 private:
  std::string name_;
  std::string description_;
  TopologyText topology_text_;
  Topology topology_;
  MachineParameters parameters_;
  // Keyed by parameter name. Holds only the parameters that were set.
  std::map<std::string_view, ParameterOrigin> origins_;
  std::map<std::string, FittedOverheads> overheads_;
  std::vector<ObservedError> observed_errors_;
};

/// Reads a preset, a machine `.toml`, an lstopo `.xml`, `synthetic:DESCRIPTION` or `host`. A path
/// is relative to `directory`. Throws InputError.
Machine load_machine(std::string_view name, const std::filesystem::path& directory = {});

std::vector<std::string_view> preset_names();

/// Null if there is no parameter of that name.
const ParameterField* find_parameter(std::string_view name);
std::vector<std::string_view> parameter_names();

}  // namespace shmsim
