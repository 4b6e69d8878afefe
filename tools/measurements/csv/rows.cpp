#include "shmsim/tools/measurements/csv/rows.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <csv.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim {
namespace {

/// The most columns that a spreadsheet can have.
constexpr std::size_t max_columns = 16'384;

/// Wraps libcsv. It is fed line by line, so that each row's line number is known.
class RowParser {
 public:
  explicit RowParser(char delimiter) : delimiter_(delimiter) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, delimiter);
    csv_set_blk_size(&parser_, page_bytes);
  }
  RowParser(const RowParser&) = delete;
  RowParser& operator=(const RowParser&) = delete;
  ~RowParser() { csv_free(&parser_); }

  /// Parses a line, and returns whether it ends a row.
  bool feed(std::string_view line) {
    // A stray quotation mark is tolerated within a line. A quoted cell that spans lines must be
    // closed properly.
    csv_set_opts(&parser_, is_open_ ? CSV_STRICT | CSV_REPALL_NL : CSV_REPALL_NL);
    is_open_ = true;
    for (const std::string_view piece : {line, std::string_view("\n")}) {
      if (csv_parse(&parser_, piece.data(), piece.size(), end_cell, end_row, this) < piece.size()) {
        throw InputError("a quotation mark is never closed");
      }
    }
    if (cells_.size() > max_columns) throw InputError("the row has over {} cells", max_columns);
    return !is_open_;
  }

  /// Moves the cells of the completed row into `row`.
  void take(CsvRow& row) {
    row.width = cells_.size();
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
    row.cells = std::exchange(cells_, {});
  }

 private:
  static void end_cell(void* text, std::size_t size, void* parser) {
    auto& self = *static_cast<RowParser*>(parser);
    if (self.cells_.size() > max_columns || (size == 0 && self.delimiter_ == ' ')) return;
    self.cells_.push_back(normalise_spaces({static_cast<const char*>(text), size}));
  }

  static void end_row(int /*terminator*/, void* parser) {
    static_cast<RowParser*>(parser)->is_open_ = false;
  }

  csv_parser parser_{};
  char delimiter_;
  std::vector<std::string> cells_;
  bool is_open_ = false;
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

void for_each_row(Lines lines, char delimiter, const std::function<bool(CsvRow&)>& visit) {
  RowParser parser(delimiter);
  while (lines.next()) {
    if (lines.line().empty()) continue;
    const Lines start = lines;
    try {
      while (!parser.feed(lines.line())) {
        if (!lines.next()) throw InputError("a quotation mark is never closed");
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
