// What Tab offers. The shells' scripts know no name: they ask the program.
#pragma once

#include <string>
#include <string_view>

#include "command.hpp"

namespace shmsim::cli {

inline constexpr std::string_view completion_option = "--complete";

/// The words follow `shmsim`, and the last is being typed. Returns what that may become, a line
/// each. Where there is nothing, the shell offers files.
std::string completions_of(const Words& typed);

}  // namespace shmsim::cli
