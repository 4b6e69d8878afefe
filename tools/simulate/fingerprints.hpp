// Two cases have the same fingerprint only if a result of one can stand for the other.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shmsim/scenarios/sweep/sweep.hpp"

namespace shmsim {

/// The cases must have no measurement yet. A fingerprint covers the case's options, the machine's
/// topology, the placement, this program's build, and for a native case the host's processor model.
/// `inputs` is a digest of the rest: the contents of files and plugins.
std::vector<std::string> fingerprints_of(const std::vector<Result>& cases, std::string_view inputs);

}  // namespace shmsim
