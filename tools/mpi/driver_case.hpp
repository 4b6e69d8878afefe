// Describes a benchmark in the arguments that driver.c reads.
#pragma once

#include <chrono>
#include <string>

#include "shmsim/scenarios/cases/resolve.hpp"

namespace shmsim {

/// How long a case is timed, unless it gives its number of calls. It is that of a native run.
inline constexpr std::chrono::microseconds usual_budget{50'000};

/// Throws InputError if the driver cannot run the case.
std::string driver_case_of(const ResolvedCase& resolved, std::chrono::microseconds budget);

/// For a probe of the driver's that is not one of shmsim's operations.
std::string driver_probe(std::string_view name, std::size_t bytes,
                         std::chrono::microseconds budget);

}  // namespace shmsim
