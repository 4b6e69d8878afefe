#include "shmsim/tools/measurements/csv/rows.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "shmsim/base/errors.hpp"

namespace shmsim {
namespace {

/// The most columns that a spreadsheet can have.
constexpr std::size_t max_columns = 16'384;

constexpr std::string_view unclosed_quote = "a quotation mark is never closed";

/// Splits rows into cells. It is fed line by line, so that each row's line number is known.
///
/// A stray quotation mark is kept as text in a row's first line. In a later line it is an error,
/// because it shows that an earlier mark was left open and has swallowed other rows.
class RowParser {
 public:
  explicit RowParser(char delimiter) : delimiter_(delimiter) {}

  /// Parses a line, and returns whether it ends a row.
  bool feed(std::string_view line) {
    is_first_line_ = !in_quotes_;
    rest_ = line;
    while (read_cell()) {
      if (rest_.empty()) return true;
      rest_.remove_prefix(1);
    }
    cell_ += '\n';
    return false;
  }

  /// Moves the cells of the completed row into `row`.
  void take(CsvRow& row) {
    row.width = cells_.size();
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
    row.cells = std::exchange(cells_, {});
  }

 private:
  /// Reads up to the next delimiter. Returns false if the line ends inside quotes.
  bool read_cell() {
    if (!in_quotes_) {
      rest_ = after_blanks();
      in_quotes_ = rest_.starts_with('"');
      if (in_quotes_) rest_.remove_prefix(1);
    }
    read_quoted();
    if (in_quotes_) return false;
    while (!ends_cell(rest_)) copy_letter();

    if (!cell_.empty() || delimiter_ != ' ')
      cells_.push_back(normalise_spaces(std::exchange(cell_, {})));
    if (cells_.size() > max_columns) throw InputError("the row has over {} cells", max_columns);
    return true;
  }

  void read_quoted() {
    while (in_quotes_ && !rest_.empty()) {
      if (rest_.starts_with(R"("")")) {
        cell_ += '"';
        rest_.remove_prefix(2);
      } else if (rest_.starts_with('"') && ends_cell(after_blanks(1))) {
        rest_ = after_blanks(1);
        in_quotes_ = false;
      } else {
        copy_letter();
      }
    }
  }

  void copy_letter() {
    if (rest_.starts_with('"') && !is_first_line_) throw InputError("{}", unclosed_quote);
    cell_ += rest_.front();
    rest_.remove_prefix(1);
  }

  bool ends_cell(std::string_view text) const { return text.empty() || text.front() == delimiter_; }

  /// The rest of the line from `offset`, without leading spaces and tabs that are not delimiters.
  std::string_view after_blanks(std::size_t offset = 0) const {
    std::string_view text = rest_.substr(offset);
    while (!ends_cell(text) && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
    return text;
  }

  char delimiter_;
  std::string_view rest_;  // Of the current line.
  bool is_first_line_ = true;
  bool in_quotes_ = false;
  std::string cell_;
  std::vector<std::string> cells_;
};

}  // namespace

bool CsvRow::is_comment() const {
  constexpr std::array errors{"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
  return cell(0).starts_with('#') && std::ranges::count(errors, cell(0)) == 0;
}

std::vector<std::string> cells_of(std::string_view line, char delimiter) {
  RowParser parser(delimiter);
  CsvRow row{{line, {}}};
  if (parser.feed(line)) parser.take(row);
  return std::move(row.cells);
}

void for_each_row(TextLines lines, char delimiter, const std::function<bool(CsvRow&)>& visit) {
  RowParser parser(delimiter);
  while (lines.next()) {
    if (lines.line().empty()) continue;
    const TextLines start = lines;
    try {
      while (!parser.feed(lines.line())) {
        if (!lines.next()) throw InputError("{}", unclosed_quote);
      }
      CsvRow row{start};
      parser.take(row);
      if (!row.cells.empty() && !visit(row)) return;
    } catch (const InputError& error) {
      throw InputError("{}: {}", start.origin(), error.what());
    }
  }
}

}  // namespace shmsim
