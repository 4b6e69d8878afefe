// What a command has to say, and where each part of it goes.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/tools/report/page.hpp"

namespace shmsim {

struct Report {
  std::string output;                 ///< For standard output, or the output file.
  std::vector<std::string> notes;     ///< For standard error.
  std::vector<std::string> failures;  ///< For standard error, and exit status 1.
  std::string summary;  ///< For standard error: what people want to know of output for programs.
  /// A file for another program. The output file gets it, and `output` then goes to standard
  /// output.
  std::optional<std::string> product;
  std::function<Page()> page;  ///< For `--report`, if there are results.
  /// A file that is to be removed once the output is safely written.
  std::filesystem::path scaffolding;
};

/// The first few cases that failed, and how many did.
std::vector<std::string> failures_of(const std::vector<Result>& results);

/// A table holds its own notes, so only CSV and JSON come with any.
Report report_of(const std::vector<Result>& results, Format format);

/// For a command that adds columns, which have a row for each result. It writes its own table, so
/// only CSV and JSON come with any output.
Report report_of(const std::vector<Result>& results, const Grid& added, Format format);

}  // namespace shmsim
