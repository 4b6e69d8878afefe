// What a simulation can report, on its way back from a worker.
#pragma once

#include <nlohmann/json.hpp>

#include "shmsim/scenarios/measure.hpp"

namespace shmsim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, latency_us, min_us, max_us, iterations, ran,
                                   extrapolated, protocol, verified, checked_updates, lost_updates)

}  // namespace shmsim
