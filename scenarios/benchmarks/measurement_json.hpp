// The JSON form of a measurement, in which workers return it and journals store it.
#pragma once

#include <nlohmann/json.hpp>

#include "shmsim/scenarios/benchmarks/measure.hpp"

namespace shmsim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, latency_us, min_us, max_us, iterations, ran,
                                   extrapolated, reasons, protocol, verified, checked_updates,
                                   lost_updates, oversubscribed, host_was_busy, cores_moved,
                                   cma_refusal, pin_failure)

}  // namespace shmsim
