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
  std::size_t peak_bytes = 0;  ///< Resident, in it or in its largest child.
};

/// The first word is found on the PATH. Throws RunError, with all that it said, if it fails.
Output run(const Command& command);

}  // namespace shmsim::bench
