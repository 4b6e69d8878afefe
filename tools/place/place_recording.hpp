// The command `place` on a recording. It throws InputError before any work starts.
#pragma once

#include "shmsim/tools/place/search.hpp"
#include "shmsim/tools/replay/cases.hpp"

namespace shmsim {

/// The product is a rankfile, which will be written to `rankfile` unless that is empty.
Report place_recording(Recording recorded, Scenario scenario, const Registry& registry,
                       const ReplayOptions& options, PlaceOptions search,
                       const std::string& rankfile);

}  // namespace shmsim
