// A shorter simulation of a case, for searches that compare many.
#pragma once

#include "shmsim/scenarios/cases/resolve.hpp"

namespace shmsim {

/// Its library starts out past its thresholds, and few calls are timed unless the case says how
/// many.
ResolvedCase abridged(ResolvedCase resolved);

}  // namespace shmsim
