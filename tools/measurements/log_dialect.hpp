// The tables that one suite of benchmarks prints. All text here is trimmed and in lower case.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "shmsim/base/lines.hpp"
#include "shmsim/tools/measurements/records.hpp"

namespace shmsim {

class LogDialect {
 public:
  using Words = std::span<const std::string_view>;

  virtual ~LogDialect() = default;

  /// Sees every comment of a log, and says whether it is the title of one of its tables.
  virtual bool is_title(std::string_view comment) = 0;
  /// Whether the line names the columns of one of its tables.
  virtual bool is_heading(std::string_view line) const = 0;
  /// The title is empty if the log lacks it. `known` has what the rows have in common so far.
  virtual void begin_table(std::string_view title, Record known) = 0;
  /// Takes each line up to the next title. Throws InputError.
  virtual void read(std::string_view line, const Lines& place, Records& records) = 0;

 protected:
  static bool is_count(std::string_view word);
  /// Both suites print every time and rate with decimals.
  static bool is_decimal(std::string_view word);
  /// Our name for an `MPI_Datatype`, or its own if we have none.
  static std::string type_named(std::string_view datatype);

  /// Starts afresh, with the operation that `ops` has for the benchmark.
  void reset(Record known, std::string_view benchmark,
             const std::map<std::string_view, std::string_view>& ops);
  std::string_view stated(std::string_view key) const;
  /// Adds a row like the sample, or counts it as left out.
  void add_row(std::size_t bytes, double latency_us, const Lines& place, Records& records) const;

  Record sample;
  std::string obstacle;  ///< Why the rows of this table are left out, if they are.
};

/// A heading that follows another belongs to a table whose title we do not know.
inline constexpr std::string_view untitled_rows = "under a heading without a known title";
inline constexpr std::string_view headless_rows = "without a heading that names their columns";
inline constexpr std::string_view damaged_rows = "cut short or mixed with other output";

std::unique_ptr<LogDialect> osu_dialect();
std::unique_ptr<LogDialect> imb_dialect();

}  // namespace shmsim
