// The one table of commands, from which come the parser, the help, the manual page and completion.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "invocation.hpp"
#include "shmsim/tools/report/report.hpp"

namespace shmsim::cli {

using Words = std::vector<std::string_view>;

template <class Names>
Words choices_from(const Names& names) {
  return {names.begin(), names.end()};
}

struct Option {
  std::string_view name;
  /// Empty for a flag. Ends in "..." if several values may follow the option.
  std::string_view value_name;
  std::string help;
  Words choices;  ///< The values to offer in completion, if they are few and fixed.
  std::string_view default_value;  ///< As the help shows it.
  bool is_repeatable = false;
};

inline const Option objective_option{
    "objective", "NAME", "The time to make least: mean (default), or max over the ranks",
    choices_from(objective_names)};
inline const Option mpi_option{"mpi", "MPICC",
                               "Time the real library that has this compiler wrapper"};
inline const Option launcher_option{
    "launcher", "COMMAND",
    "With --mpi: what starts a job, such as srun (default: the mpiexec beside the wrapper)"};
inline const Option schedules_option{
    "schedules", "N",
    "For each case, with seeds from --seed on (default 16, and fewer for many cases)"};
inline const Option report_option{"report", "FILE", "Also write one HTML page with charts"};
inline const Option speed_option{
    "speed", "FACTOR", "For a recording: how many times as fast the machine computes (default 1)"};

/// A command's positional argument.
struct Argument {
  enum class Kind : std::uint8_t {
    none,
    word,
    scenario,
    workload,      ///< A scenario or a recording.
    command_line,  ///< Another program's command line. The output is then a directory.
  };
  Kind kind = Kind::none;
  std::string_view name;
  std::string help;
  Words choices;
};

inline const Argument scenario_argument{
    Argument::Kind::scenario, "SCENARIO",
    "A TOML file with the options' names as keys; options override it"};
inline const Argument workload_argument{
    Argument::Kind::workload, "WORKLOAD",
    "A scenario's TOML file, which options override, or the directory of a recording"};

struct Command {
  std::string_view name;
  std::string_view summary;
  Argument argument;
  Words keys;          ///< The scenario keys that the command takes as options.
  Words own_defaults;  ///< Keys whose defaults the command chooses itself, as its description says.
  std::vector<Option> own_options;
  std::string_view output_help = "Write here instead of to standard output";
  Product product = Product::results;
  std::string_view description;
  Words examples;  ///< What follows `shmsim NAME`.
  Report (*perform)(const Invocation&) = nullptr;

  /// All options: the command's own, its keys, `--plugin` and `--output`.
  std::vector<Option> options() const;
};

std::span<const Command> commands();

Option option_for(const Key& key);
/// All keys but these.
Words keys_without(const Words& unwanted);

inline constexpr std::string_view program_summary =
    "Simulates MPI inside a node, or runs the same code for real";
inline constexpr std::string_view exit_statuses =
    "0 success; 1 a run or a check failed; 2 bad usage or bad input";
/// The options that are given without a command.
inline const std::vector<Option> program_options{
    {"version", "", "Print the version"}, {"manual", "", "Print the manual page, for `man -l -`"}};

Command calibrate_command();
Command check_command();
Command deploy_command();
Command derive_command();
Command doctor_command();
Command explain_command();
Command list_command();
Command place_command();
Command record_command();
Command replay_command();
Command run_command();
Command simulate_command();
Command tune_command();
Command validate_command();

}  // namespace shmsim::cli
