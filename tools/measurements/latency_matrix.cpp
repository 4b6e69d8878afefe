// Reads a matrix of core-to-core latencies.
#include "shmsim/base/errors.hpp"
#include "shmsim/models/machine/topology.hpp"
#include "shmsim/tools/measurements/csv/matrix.hpp"
#include "shmsim/tools/measurements/imported_results.hpp"

namespace shmsim {
namespace {

constexpr double min_latency_ns = 0.5;
constexpr double max_latency_ns = 1e6;

/// Reads the latencies from `thread` to the threads before it.
std::vector<double> latencies_in(const CsvRow& row, std::size_t thread, bool square,
                                 const NumberFormat& number_format) {
  if (square ? row.cells.size() < thread : row.cells.size() != thread) {
    throw InputError("in a core-to-core matrix this row has {} latencies, not {}", thread,
                     row.cells.size());
  }
  std::vector<double> latencies(thread);
  for (std::size_t other = 0; other < thread; ++other) {
    latencies[other] = number_format.read(row.cells[other]);
    if (latencies[other] < min_latency_ns || latencies[other] > max_latency_ns) {
      throw InputError("'{}' is not a latency in nanoseconds, from {} to {}", row.cells[other],
                       min_latency_ns, max_latency_ns);
    }
  }
  return latencies;
}

}  // namespace

bool read_latency_matrix(std::string_view text, std::string_view source,
                         ImportedResults& imported) {
  CsvMatrix csv = matrix_in(text, source, max_threads);
  std::vector<CsvRow>& rows = csv.rows;
  // In a triangle, the first thread's row is empty. It is present here only if it had a label.
  if (!rows.empty() && rows.front().cells.empty()) rows.erase(rows.begin());
  if (rows.empty()) return false;
  const CsvRow& first = rows.front();
  const bool starts_on_diagonal = first.cell(0).find_first_not_of("0.,-") == std::string_view::npos;
  const bool square = first.cells.size() > 1 && starts_on_diagonal &&
                      (first.cells.size() == rows.size() || first.cells.size() > max_threads);
  if (!square && first.cells.size() != 1) return false;
  if (square) rows.erase(rows.begin());

  LatencyMatrix matrix{std::string(source), {{}}};
  for (const CsvRow& row : rows) {
    matrix.ns.push_back(blaming(row.start.origin(), [&] {
      return latencies_in(row, matrix.ns.size(), square, csv.number_format);
    }));
  }
  if (csv.is_too_large || matrix.ns.size() > max_threads) {
    throw InputError("{} is past the limit of {} hardware threads", source, max_threads);
  }
  imported.matrices.push_back(std::move(matrix));
  return true;
}

}  // namespace shmsim
