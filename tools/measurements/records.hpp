// Results that were taken elsewhere, as their files state them. docs/machines.md has the
// formats.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace shmsim {

struct Record {
  using Values = std::map<std::string, std::string, std::less<>>;

  std::string origin;  ///< `FILE:LINE`
  std::string table;   ///< The origin of the heading above it.
  Values values;       ///< By key of a scenario: what the text says of the case.
  double latency_us = 0;
  bool from_log = false;  ///< Of a benchmark that ran on a real MPI library.
};

/// One-way latencies between hardware threads, in the order of the operating system's numbers.
struct LatencyMatrix {
  std::string source;
  std::vector<std::vector<double>> ns;  ///< Row i has those to the i threads before it.
};

struct Records {
  /// Throws InputError if the time is out of range, or the rows are past their limit.
  void add(Record row);

  std::vector<Record> rows;
  std::vector<LatencyMatrix> matrices;
  /// How many rows cannot be used, by a phrase such as "without a time".
  std::map<std::string, int> left_out;
  /// Of tables that lack some of ours, so that one of these may have been meant.
  std::set<std::string> ignored_columns;
};

// Each reader adds to `records`, or returns false if the text is not of its format. They throw
// InputError, naming `source` and the line.

/// The output of OSU's or Intel's benchmarks, amid whatever else the job printed.
bool read_benchmark_log(std::string_view text, std::string_view source, Records& records);

/// The table that `--format csv` writes.
bool read_results_table(std::string_view text, std::string_view source, Records& records);

/// The lower triangle that core-to-core-latency writes with `--csv`, or the whole square.
bool read_latency_matrix(std::string_view text, std::string_view source, Records& records);

/// Tells each file's format by its content.
Records read_records(const std::vector<std::string>& paths);

}  // namespace shmsim
