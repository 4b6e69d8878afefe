// What a command is given to work with.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/measure.hpp"
#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/tools/check/check.hpp"
#include "shmsim/tools/mpi/real_mpi.hpp"

namespace shmsim::cli {

/// The options that were given, by name.
using OptionValues = std::map<std::string_view, std::vector<std::string>>;

bool is_recording(const std::string& workload);

/// Prints a line on standard error.
void say(std::string_view message);

/// The kind of file that a command writes. A machine file may overwrite the one it was made from.
enum class Product : std::uint8_t { results, machine_file, other };

struct Invocation {
  std::string argument;
  std::vector<std::string> words;  ///< All positional words, for another program's command line.
  OptionValues options;
  Scenario scenario;   ///< With the options that are scenario keys applied.
  std::string output;  ///< The report's file, or empty for standard output.
  const Registry& registry;
  Additions plugged_in;
  std::string plugin_digests;
  OnProgress on_progress;

  std::vector<std::string> values(std::string_view option) const {
    const auto found = options.find(option);
    return found == options.end() ? std::vector<std::string>() : found->second;
  }

  /// The option's value, or an empty string.
  std::string text(std::string_view option) const {
    return values(option).empty() ? "" : values(option).back();
  }

  /// Calls `read` with each value, and adds the option's name to any InputError.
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

  /// For an enumeration with a table of names.
  template <class Enum, class Names>
  std::optional<Enum> choice(std::string_view option, const Names& names) const {
    std::optional<Enum> chosen;
    read_each(option, [&](const auto& text) { chosen = parse_enum<Enum>(option, text, names); });
    return chosen;
  }

  bool is_on(std::string_view option, bool usual) const {
    read_each(option, [&](const auto& text) { usual = parse_switch(text); });
    return usual;
  }

  Objective objective() const {
    return choice<Objective>("objective", objective_names).value_or(Objective::mean);
  }

  /// For a check of the plugins, with the number from `--schedules`.
  CheckOptions check_options() const;

  /// The library that `--mpi` names, or null. Throws InputError or RunError.
  std::unique_ptr<const RealMpi> real_mpi() const;

  /// Whether the WORKLOAD is a recording. Throws InputError if it is not and `--speed` was given.
  bool has_recording() const;
  double speed() const;

  /// The file that an option names for writing, or nothing. Throws InputError if that would fail,
  /// or overwrite another of the command's files.
  std::string file_to_write(std::string_view option, Product product = Product::results) const;

  /// Throws InputError if one of the options was given.
  void refuse(const std::vector<std::string_view>& unwanted, std::string_view reason) const {
    for (const std::string_view option : unwanted) {
      if (options.contains(option)) throw InputError("--{} {}", option, reason);
    }
  }
};

}  // namespace shmsim::cli
