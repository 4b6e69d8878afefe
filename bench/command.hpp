// Runs a program that prints CSV.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace shmsim::bench {

using Command = std::vector<std::string>;
using Row = std::map<std::string, std::string, std::less<>>;

struct Output {
  std::vector<Row> rows;
  double seconds = 0;          ///< From the start of the process to its end.
  std::size_t peak_bytes = 0;  ///< The peak resident memory of the process or its largest child.
};

/// Searches the PATH for the program. If it fails, throws RunError with its standard error.
Output run(const Command& command);

/// Runs one of shmsim's commands with a build of the program.
Output run_shmsim(const std::string& program, Command arguments);

}  // namespace shmsim::bench
