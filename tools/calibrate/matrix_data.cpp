#include "shmsim/tools/calibrate/matrix_data.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "shmsim/base/statistics.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/tools/calibrate/cpu_numbering.hpp"

namespace shmsim {
namespace {

/// A median of many pairs is worth more than one row of a benchmark.
constexpr double weight_of_a_median = 16;
/// The largest expected ratio between the quartiles at one distance. A larger one suggests that
/// pairs of another distance are mixed in.
constexpr double max_quartile_ratio = 2;

}  // namespace

std::vector<Datum> data_of(const LatencyMatrix& matrix, const Machine& machine,
                           std::vector<std::string>& notes) {
  std::vector<Datum> data;
  for (const auto& [level, ns] : latencies_by_distance(matrix, machine, notes)) {
    const std::string name =
        fmt::format("{}: pairs within one {}", matrix.source, name_of(level, level_names));
    if (quantile(ns, 0.75) > max_quartile_ratio * quantile(ns, 0.25)) {
      notes.push_back(fmt::format(
          "{} range from {:.0f} to {:.0f} ns; does the topology have all the L3s and NUMA nodes?",
          name, std::ranges::min(ns), std::ranges::max(ns)));
    }
    data.push_back({name,
                    median(ns),
                    weight_of_a_median,
                    {},
                    [apart = level](const Candidate& candidate, Precision /*precision*/) {
                      return candidate.parameters.line_ns[apart];
                    }});
  }
  return data;
}

}  // namespace shmsim
