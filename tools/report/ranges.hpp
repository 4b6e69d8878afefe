// The range in which a measurement should lie four times in five, and the evidence that it rests
// on. docs/machines.md gives the rules.
#pragma once

#include <optional>
#include <string_view>

#include "shmsim/models/machine/pooled_errors.hpp"
#include "shmsim/scenarios/sweep/sweep.hpp"

namespace shmsim {

/// Whether the library's queue or overheads are no longer those of its built-in profile. Errors
/// that were observed with the one then say little about the other.
bool has_altered_library(const ResolvedCase& resolved);

struct ExpectedError {
  Evidence evidence = Evidence::machine_and_library;
  std::string_view reason;  ///< The evidence in words, as a clause.
  ErrorRange range;         ///< It always includes 1.
};

/// The case must be a simulated one.
ExpectedError expected_error(const ResolvedCase& resolved,
                             const PooledErrors& pooled = pooled_errors());

/// In the unit of the predicted time.
struct TimeRange {
  double low = 0;
  double high = 0;

  bool holds(double time) const { return low <= time && time <= high; }
  bool overlaps(const TimeRange& other) const { return low <= other.high && other.low <= high; }
};

/// The range of a predicted time, of which the part `given` does not come from the model.
TimeRange range_of(const ResolvedCase& resolved, double time, double given = 0);

/// The range of `latency_us`. A native run has none, and neither has a case that failed.
std::optional<TimeRange> range_of(const Result& result);

}  // namespace shmsim
