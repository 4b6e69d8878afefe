// Writes the rules file of Open MPI's coll/tuned.
#pragma once

#include <string>
#include <string_view>

#include "shmsim/algorithms/profiles/rules_file.hpp"

namespace shmsim {

/// In version 1, which every release reads, unless a rule has a limit on requests. `comments` are
/// whole lines for the top.
std::string classic_rules_text(const RulesFile::Collectives& collectives,
                               std::string_view comments);

std::string json_rules_text(const RulesFile::Collectives& collectives);

}  // namespace shmsim
