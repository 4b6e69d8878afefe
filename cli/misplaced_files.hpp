// Explains an error that comes from giving a file to the wrong option.
#pragma once

#include "parser.hpp"

namespace shmsim::cli {

/// Says where a file belongs, if `error` names one that was given in the wrong place. Otherwise it
/// is empty. `scenario` holds as much as was read before the error.
std::string advice_on_misplaced_file(const CommandLine& line, const Scenario& scenario,
                                     std::string_view error);

}  // namespace shmsim::cli
