// Everything that a command prints or writes, divided by destination.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/tools/report/page.hpp"

namespace shmsim {

/// A line for the user to copy, such as a launcher's options. Without a command, it is a remark.
struct Instruction {
  std::string label;
  std::string command;
};

/// How to apply what `place` or `tune` found.
struct Deployment {
  std::vector<Instruction> instructions;
  std::string remarks;
  std::string file_name;  ///< As the instructions name it. Its text is the report's product.
  bool file_was_written = false;
};

struct Report {
  std::string output;                 ///< For standard output, or the output file.
  std::vector<std::string> notes;     ///< For standard error.
  std::vector<std::string> failures;  ///< For standard error, and exit status 1.
  /// For standard error: a readable summary that accompanies machine-readable output.
  std::string summary;
  /// The content of a file for another program. It goes to the output file, and `output` then goes
  /// to standard output.
  std::optional<std::string> product;
  std::function<Page()> page;  ///< For `--report`, if there are results.
  Deployment deployment;       ///< Also for `--report`.
  /// A file that is to be removed once the output is safely written.
  std::filesystem::path obsolete_file;
};

/// Lets `amend` change the page when that is made. It does nothing if the report has no page.
void amend_page(Report& report, std::function<void(Page&)> amend);

/// Lists the first few cases that failed, and then the number of failures.
std::vector<std::string> failures_of(const std::vector<Result>& results);

/// The report has `notes` only for CSV and JSON, since a table includes its notes.
Report report_of(const std::vector<Result>& results, Format format);

/// For a command that adds columns. `added` has a row for each result. The report has `output` only
/// for CSV and JSON, since such a command writes its own table.
Report report_of(const std::vector<Result>& results, const Grid& added, Format format);

}  // namespace shmsim
