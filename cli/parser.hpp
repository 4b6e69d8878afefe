// From the words of a command line to what they ask for.
#pragma once

#include <string>
#include <vector>

#include "command.hpp"

namespace shmsim::cli {

struct CommandLine {
  const Command* command = nullptr;  ///< Null if `text` is all that is wanted, such as the help.
  std::string text;
  std::vector<std::string> arguments;
  OptionValues options;
};

/// Throws InputError.
CommandLine parse_command_line(int argc, const char* const* argv);

}  // namespace shmsim::cli
