// Results that were measured elsewhere, as their files state them. docs/machines.md describes the
// formats.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace shmsim {

/// The times of the fastest and of the slowest rank.
struct RankExtremes {
  double min_us = 0;
  double max_us = 0;
};

struct ImportedRow {
  using Values = std::map<std::string, std::string, std::less<>>;

  std::string origin;  ///< `FILE:LINE`
  std::string table;   ///< The `FILE:LINE` at which the row's table starts.
  Values values;       ///< What the file states about the case, by scenario key.
  double latency_us = 0;
  bool from_log = false;  ///< The row is from a benchmark on a real MPI library.
  std::optional<RankExtremes> extremes;
};

/// One-way latencies between hardware threads, in the order of the operating system's numbers.
struct LatencyMatrix {
  std::string source;
  std::vector<std::vector<double>> ns;  ///< Row i has the latencies to threads 0 to i - 1.
};

struct ImportedResults {
  /// Throws InputError if the time is out of range, or if there are too many rows.
  void add(ImportedRow row);

  std::vector<ImportedRow> rows;
  std::vector<LatencyMatrix> matrices;
  /// The number of unusable rows for each reason. A reason is a phrase such as "without a time".
  std::map<std::string, int> left_out;
  /// Unknown columns of tables that lack some case column. The user may have meant one of them as
  /// the missing column.
  std::set<std::string> ignored_columns;
};

// Each reader adds to `imported`, or returns false if the text is not of its format. They throw
// InputError, naming `source` and the line.

/// The output of OSU's or Intel's benchmarks, amid whatever else the job printed.
bool read_benchmark_log(std::string_view text, std::string_view source, ImportedResults& imported);

/// The table that `--format csv` writes.
bool read_results_table(std::string_view text, std::string_view source, ImportedResults& imported);

/// The lower triangle that core-to-core-latency writes with `--csv`, or the whole square.
bool read_latency_matrix(std::string_view text, std::string_view source, ImportedResults& imported);

/// Detects each file's format from its content.
ImportedResults import_results(const std::vector<std::string>& paths);

}  // namespace shmsim
