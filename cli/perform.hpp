// Carries out a command, and puts each part of its report where it belongs.
#pragma once

#include <string_view>

#include "parser.hpp"

namespace shmsim::cli {

/// Returns false if a case or a check failed. Throws InputError or RunError.
bool perform(const CommandLine& line);

/// Writes to standard output. Throws RunError.
void print(std::string_view results);

}  // namespace shmsim::cli
