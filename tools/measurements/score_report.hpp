// What `validate` prints, and whether it passes.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "shmsim/tools/measurements/score.hpp"
#include "shmsim/tools/report/report.hpp"

namespace shmsim {

/// The largest errors that any line of scores may have for `validate` to pass.
struct ErrorLimits {
  std::optional<double> median_pct;
  std::optional<double> p90_pct;
};

/// `MEDIAN` or `MEDIAN/P90`, in percent. Throws InputError.
ErrorLimits parse_error_limits(std::string_view text);

/// `with_ranges` adds how well the ranges held. During a fit, the machine has no ranges of its own
/// yet.
std::string format_scores(std::span<const Score> scores, bool with_ranges = false);

/// Lists each comparison, and then the scores. The scores go below a table, but into the summary
/// for CSV and JSON.
Report report_of(std::span<const Comparison> comparisons, Format format, const ErrorLimits& limits);

}  // namespace shmsim
