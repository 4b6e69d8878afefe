// Parses the command line into a command, its arguments and its options.
#pragma once

#include <string>
#include <vector>

#include "command.hpp"

namespace shmsim::cli {

struct CommandLine {
  /// Null if the program should only print `text`, such as the help.
  const Command* command = nullptr;
  std::string text;
  std::vector<std::string> arguments;
  OptionValues options;
};

/// Throws InputError.
CommandLine parse_command_line(int argc, const char* const* argv);

}  // namespace shmsim::cli
