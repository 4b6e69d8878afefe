#include "shmsim/scenarios/calibration/matrix_data.hpp"

#include <algorithm>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/statistics.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

/// A median of many pairs is worth more than one row of a benchmark.
constexpr double weight_of_a_median = 16;
/// Between the quartiles of one distance. More than this suggests pairs of another distance.
constexpr double max_quartile_ratio = 2;

}  // namespace

std::vector<Datum> data_of(const LatencyMatrix& matrix, const Topology& topology,
                           std::vector<std::string>& notes) {
  std::vector<Topology::Thread> threads = topology.threads;
  if (matrix.ns.size() != threads.size()) {
    throw InputError("{} is a matrix of {} hardware threads, but the machine has {}", matrix.source,
                     matrix.ns.size(), threads.size());
  }
  std::ranges::sort(threads, {}, &Topology::Thread::os_index);
  std::map<Level, std::vector<double>> latencies;
  for (std::size_t a = 0; a < threads.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      latencies[distance(threads[a].location, threads[b].location)].push_back(matrix.ns[a][b]);
    }
  }

  std::vector<Datum> data;
  for (const auto& [level, ns] : latencies) {
    const std::string name =
        fmt::format("{}: pairs within one {}", matrix.source, name_of(level, level_names));
    if (quantile(ns, 0.75) > max_quartile_ratio * quantile(ns, 0.25)) {
      notes.push_back(fmt::format(
          "{} range from {:.0f} to {:.0f} ns; does the machine number its CPUs as the matrix does?",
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
