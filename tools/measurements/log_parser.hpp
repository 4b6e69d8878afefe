// A parser for the tables of one benchmark suite. All text that it gets is trimmed and in lower
// case.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "shmsim/base/text_lines.hpp"
#include "shmsim/tools/measurements/imported_results.hpp"

namespace shmsim {

class LogParser {
 public:
  using Words = std::span<const std::string_view>;

  virtual ~LogParser() = default;

  /// Is called for every comment of a log. Returns whether the comment is the title of one of this
  /// suite's tables.
  virtual bool is_title(std::string_view comment) = 0;
  /// Is called for every line that has no comment, since some benchmarks print before their title.
  virtual void read_before_title(std::string_view /*line*/) {}
  /// Whether the line names the columns of one of this suite's tables.
  virtual bool is_heading(std::string_view line) const = 0;
  /// `title` is empty if the log lacks it. `known` holds the values that all rows of the table
  /// share.
  virtual void begin_table(std::string_view title, ImportedRow known) = 0;
  /// Is called for each line up to the next title. Throws InputError.
  virtual void read(std::string_view line, const TextLines& place, ImportedResults& imported) = 0;

 protected:
  static bool is_count(std::string_view word);
  /// OSU and IMB both print every time and rate with decimals.
  static bool is_decimal(std::string_view word);
  /// Returns shmsim's name for an `MPI_Datatype`, or the MPI name if shmsim has no such type.
  static std::string type_named(std::string_view datatype);

  /// Starts a new table, whose operation is the entry for `benchmark` in `ops`.
  void reset(ImportedRow known, std::string_view benchmark,
             const std::map<std::string_view, std::string_view>& ops);
  std::string_view stated(std::string_view key) const;
  /// Adds a copy of `row_template` with this size and time, or counts the row as left out.
  void add_row(std::size_t bytes, double latency_us, const TextLines& place,
               ImportedResults& imported) const;

  ImportedRow row_template;
  std::string skip_reason;  ///< Why this table's rows are left out. Empty if they are used.
};

/// Reasons for leaving rows out. The first also applies when a heading follows another, since the
/// second table's title is then unknown.
inline constexpr std::string_view untitled_rows = "under a heading without a known title";
inline constexpr std::string_view headless_rows = "without a heading that names their columns";
inline constexpr std::string_view damaged_rows = "cut short or mixed with other output";

std::unique_ptr<LogParser> osu_parser();
std::unique_ptr<LogParser> imb_parser();

}  // namespace shmsim
