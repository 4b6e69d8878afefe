// The command `tune` on a recording. It throws InputError before any work starts.
#pragma once

#include "shmsim/tools/replay/cases.hpp"
#include "shmsim/tools/tune/tune.hpp"

namespace shmsim {

/// Tunes the collectives, rank counts and sizes that the application uses.
Report tune_recording(const Recording& recorded, Scenario scenario, const Registry& registry,
                      TuneOptions options, const OnProgress& on_progress = {});

}  // namespace shmsim
