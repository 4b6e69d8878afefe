// The table of commands as a manual page.
#pragma once

#include <string>
#include <vector>

#include "command.hpp"

namespace shmsim::cli {

/// In the language of man(7).
std::string manual_page();

/// The command's examples, each as a complete command line.
std::vector<std::string> examples_of(const Command& command);

}  // namespace shmsim::cli
