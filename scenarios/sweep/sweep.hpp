// Measures many cases. One that fails or crashes does not lose the others.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "shmsim/scenarios/benchmarks/measure.hpp"
#include "shmsim/scenarios/cases/resolve.hpp"

namespace shmsim {

struct Result {
  ResolvedCase resolved;
  std::optional<Measurement> measurement;
  std::string failure;  ///< Why there is no measurement.
};

/// On the case's own back end, in this process. Only a simulation can be watched.
Measurement measure(const ResolvedCase& resolved, Spectator* spectator = nullptr);

using OnProgress = std::function<void(std::size_t done, std::size_t total)>;

/// The results are in the order of the cases, whatever the order of the work. Simulations run side
/// by side in worker processes; native cases run afterwards, one at a time.
std::vector<Result> sweep(std::vector<ResolvedCase> cases, const Controls& controls,
                          const OnProgress& on_progress = {});

// The same in two steps, for a caller that has some of the results already.

std::vector<Result> unmeasured(std::vector<ResolvedCase> cases);

/// Measures those that have no measurement, and calls `on_result` with the position of each.
void complete(std::vector<Result>& results, const Controls& controls, const OnProgress& on_progress,
              const std::function<void(std::size_t)>& on_result);

std::size_t count_measured(const std::vector<Result>& results);

}  // namespace shmsim
