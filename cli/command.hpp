// What the command line needs to know of a command.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/objective.hpp"
#include "shmsim/scenarios/report.hpp"

namespace shmsim {

/// An option of one command, which is not a key of a scenario.
struct OwnOption {
  std::string_view name;
  std::string_view value_name;  ///< Ends in "..." if the option takes several values.
  std::string help;
};

inline const OwnOption objective_option{
    "objective", "NAME", "The time to make least: mean (default), or max over the ranks"};
inline const OwnOption report_option{"report", "FILE", "Also write one HTML page with charts"};
inline const OwnOption speed_option{
    "speed", "FACTOR", "For a recording: how many times as fast the machine computes (default 1)"};

bool is_recording(const std::string& workload);

struct Invocation {
  std::string argument;
  Scenario scenario;
  const Registry& registry;
  std::map<std::string_view, std::vector<std::string>> own_options;  ///< Those that were given.
  OnProgress on_progress;
  std::string output;  ///< The file that the report will go to, if any.
  std::vector<std::string> plugins;
  std::vector<const Algorithm*> plugged_in;  ///< What those added.
  std::vector<std::string> words;            ///< Of a COMMAND.

  std::vector<std::string> values(std::string_view option) const {
    const auto found = own_options.find(option);
    return found == own_options.end() ? std::vector<std::string>() : found->second;
  }

  /// Calls `read` with each value, and names the option in any complaint.
  template <class Read>
  void read_each(std::string_view option, Read read) const {
    for (const std::string& value : values(option)) {
      blaming(fmt::format("--{}", option), [&] { read(value); });
    }
  }

  int count(std::string_view option, int usual, std::int64_t max) const {
    read_each(option,
              [&](const auto& text) { usual = static_cast<int>(parse_integer(text, 1, max)); });
    return usual;
  }

  Objective objective() const {
    Objective chosen = Objective::mean;
    read_each("objective", [&](const auto& text) {
      chosen = parse_enum<Objective>("objective", text, objective_names);
    });
    return chosen;
  }

  /// Whether the WORKLOAD is a recording. Throws InputError if it is not, but has a `--speed`.
  bool has_recording() const;
  double speed() const;

  /// The file that an option names for writing, or nothing. Throws InputError if that would fail,
  /// or overwrite another of the command's files.
  std::string file_to_write(std::string_view option) const;

  /// Throws InputError if one of the options was given.
  void refuse(const std::vector<std::string_view>& options, std::string_view reason) const {
    for (const std::string_view option : options) {
      if (own_options.contains(option)) throw InputError("--{} {}", option, reason);
    }
  }
};

inline constexpr std::string_view scenario_argument = "SCENARIO";
inline constexpr std::string_view scenario_help =
    "A TOML file with the options' names as keys; options override it";
inline constexpr std::string_view workload_argument = "WORKLOAD";
inline constexpr std::string_view workload_help =
    "A scenario's TOML file, which options override, or the directory of a recording";
/// Another program's command line. The output of such a command is a directory.
inline constexpr std::string_view command_argument = "COMMAND";

inline constexpr std::string_view usual_output_help = "Write here instead of to standard output";

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view argument;  ///< Its name in the help, or none.
  std::string argument_help;
  std::vector<std::string_view> keys;
  std::string_view examples;
  Report (*perform)(const Invocation&);
  std::vector<OwnOption> own_options;
  std::string_view output_help = usual_output_help;
  std::vector<std::string_view> own_presets;  ///< Keys that it fills in itself, as `examples` says.
};

Command calibrate_command();
Command check_command();
Command explain_command();
Command place_command();
Command record_command();
Command replay_command();
Command tune_command();
Command validate_command();

}  // namespace shmsim
