// A shorter simulation of a case, for searches that compare many.
#pragma once

#include "shmsim/scenarios/cases/resolve.hpp"

namespace shmsim {

/// Returns a case whose library needs no warm-up to pass its thresholds. Only a few calls are
/// timed, unless the case gives their number.
ResolvedCase abridged(ResolvedCase resolved);

}  // namespace shmsim
