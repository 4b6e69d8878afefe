// Tab completion. The shells' scripts contain no names of options or values, but ask the program.
#pragma once

#include <string>
#include <string_view>

#include "command.hpp"

namespace shmsim::cli {

inline constexpr std::string_view completion_option = "--complete";

/// `typed` holds the words after `shmsim`, of which the last is incomplete. Returns its
/// completions, a line each. If there are none, the shell offers files.
std::string completions_of(const Words& typed);

}  // namespace shmsim::cli
