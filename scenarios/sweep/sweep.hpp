// Measures many cases. If one fails or crashes, the others still get their results.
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

/// Measures the case on its back end, without a worker process. Only a simulation uses `observer`.
Measurement measure(const ResolvedCase& resolved, CallObserver* observer = nullptr);

using OnProgress = std::function<void(std::size_t done, std::size_t total)>;

/// The results are in the order of the cases, whatever the order of the work. Simulations run in
/// parallel in worker processes. Native cases run afterwards, one at a time.
std::vector<Result> sweep(std::vector<ResolvedCase> cases, const Controls& controls,
                          const OnProgress& on_progress = {});

// `sweep` in two steps, for a caller that already has some of the results.

std::vector<Result> unmeasured(std::vector<ResolvedCase> cases);

/// Measures the cases that have no measurement, and calls `on_result` with the index of each.
void complete(std::vector<Result>& results, const Controls& controls, const OnProgress& on_progress,
              const std::function<void(std::size_t)>& on_result);

std::size_t count_measured(const std::vector<Result>& results);

}  // namespace shmsim
