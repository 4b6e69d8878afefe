// A node to simulate or to run on: its topology, its parameters, and how far they can be trusted.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/models/machine/data_sheet.hpp"
#include "shmsim/models/machine/observed_error.hpp"
#include "shmsim/models/machine/parameters.hpp"
#include "shmsim/models/machine/topology.hpp"
#include "shmsim/models/machine/topology_settings.hpp"

namespace shmsim {

/// Where a parameter's value came from.
enum class ParameterOrigin : std::uint8_t {
  measured,   ///< Measured by a probe of that one quantity.
  fitted,     ///< Fitted to timings of this machine.
  estimated,  ///< Taken from data sheets, or from a similar machine.
  user,       ///< Given with `--set`.
  assumed,    ///< The default for this topology and its processor.
};
inline constexpr std::array<std::string_view, 5> origin_names{"measured", "fitted", "estimated",
                                                              "user", "default"};

/// A library's software overheads on one machine, in cycles, keyed by the name of the setting.
using FittedOverheads = std::map<std::string, double>;

/// How a library is configured on one machine: the value of each variable or setting.
using LibrarySettings = std::map<std::string, std::string>;

/// The rules by which shmsim's own library chooses its algorithms on one machine.
struct DecisionTables {
  std::string machine;                       ///< The one that they were derived for.
  std::map<std::string, std::string> rules;  ///< Keyed by the collective.

  bool operator==(const DecisionTables&) const = default;
};

class Machine {
 public:
  /// The machine starts with the parameters of a typical server, scaled to the topology and the
  /// data sheet. Throws InputError.
  Machine(std::string name, TopologyText topology, std::string description = {},
          DataSheet data_sheet = {});

  const std::string& name() const { return name_; }
  const std::string& description() const { return description_; }
  const Topology& topology() const { return topology_; }
  const TopologyText& topology_text() const { return topology_text_; }
  /// The ways in which `topology()` differs from `topology_text()`.
  const TopologySettings& topology_settings() const { return topology_settings_; }
  const MachineParameters& parameters() const { return parameters_; }
  const DataSheet& data_sheet() const { return data_sheet_; }
  bool has_hardware_of(const Machine& other) const {
    return topology_text_ == other.topology_text_ && data_sheet_ == other.data_sheet_;
  }

  void rename(std::string name) { name_ = std::move(name); }
  void describe(std::string description, std::string evidence);
  /// Leaves the parameters as they are. The value must be in the field's range. Throws InputError.
  void change_topology(const TopologyField& field, std::size_t value);

  /// Replaces every parameter by the relative's, scaled to this topology and data sheet, and drops
  /// the overheads and the errors. The machine is then as if it had never been measured.
  void derive_from(const Machine& relative);
  /// The same with the preset that is most like the topology's processor, if there is one. Nobody
  /// has chosen that relative, so its values count as defaults.
  void derive_from_nearest_relative();
  /// The name of the machine from which this one's parameters started. Empty if there is none.
  const std::string& relative() const { return relative_; }
  /// Whether any parameter was measured on this machine, or fitted to its timings.
  bool has_own_fit() const;
  /// What the parameters rest on, as in "not measured: scaled from epyc-9374f".
  std::string evidence() const;
  /// The part of that which the machine's file gives in its own words.
  const std::string& stated_evidence() const { return stated_evidence_; }

  /// What the machine's file held that could not be used.
  const std::vector<std::string>& notes() const { return notes_; }
  void add_note(const std::string& note);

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

  /// Keyed by library.
  const std::map<std::string, LibrarySettings>& settings() const { return settings_; }
  LibrarySettings settings(const std::string& library) const;
  void configure(const std::string& library, LibrarySettings settings);

  /// A machine that has none of its own has its relative's.
  const DecisionTables& tables() const { return tables_; }
  void set_tables(DecisionTables tables) { tables_ = std::move(tables); }

  const std::vector<ObservedError>& observed_errors() const { return observed_errors_; }
  void set_observed_errors(std::vector<ObservedError> errors) {
    observed_errors_ = std::move(errors);
  }
  /// A hash of everything in the machine that affects a prediction: the topology, the parameters,
  /// and the overheads and settings of `library`.
  std::string model_digest(const std::string& library) const;
  /// Whether the error has a range, and the machine has not changed since it was observed.
  bool is_current(const ObservedError& seen) const;

 private:
  void start_from(const MachineParameters& parameters);

  std::string name_;
  std::string description_;
  TopologyText topology_text_;
  TopologySettings topology_settings_;
  Topology topology_;
  DataSheet data_sheet_;
  std::string relative_;
  std::string stated_evidence_;
  std::vector<std::string> notes_;
  MachineParameters parameters_;
  // Keyed by parameter name. Holds only the parameters that were set.
  std::map<std::string_view, ParameterOrigin> origins_;
  std::map<std::string, FittedOverheads> overheads_;
  std::map<std::string, LibrarySettings> settings_;
  DecisionTables tables_;
  std::vector<ObservedError> observed_errors_;
};

/// Reads a preset, a machine `.toml`, an lstopo `.xml`, `synthetic:DESCRIPTION` or `host`. A path
/// is relative to `directory`. Throws InputError.
Machine load_machine(std::string_view name, const std::filesystem::path& directory = {});

std::vector<std::string_view> preset_names();

/// The preset's own, or else its relative's. Empty if there is no preset of that name.
DecisionTables preset_tables(std::string_view name);

/// Null if there is no parameter of that name.
const ParameterField* find_parameter(std::string_view name);
std::vector<std::string_view> parameter_names();

}  // namespace shmsim
