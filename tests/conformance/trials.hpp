// Runs trials on either back end.
#pragma once

#include "shmsim/tools/check/trials.hpp"

namespace shmsim::test {

/// Collective. Makes the calls one after another, with nothing to separate them, and throws
/// RunError at the first wrong result. Returns the algorithms that ran, each between newlines.
std::string run_trials(Comm& comm, const std::vector<Trial>& trials);

}  // namespace shmsim::test
