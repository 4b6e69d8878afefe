// The pass through a recording's events that validates them and collects their statistics.
#pragma once

#include "shmsim/tools/replay/recording.hpp"

namespace shmsim {

/// Fills in all that follows from the events. Throws the InputError of the lowest damaged rank.
void scan_events(Recording& recorded, int threads);

}  // namespace shmsim
