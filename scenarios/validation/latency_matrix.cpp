// Reads a matrix of core-to-core latencies.
#include <algorithm>

#include "shmsim/base/errors.hpp"
#include "shmsim/scenarios/validation/records.hpp"
#include "shmsim/scenarios/validation/sheet.hpp"

namespace shmsim {
namespace {

bool is_numeric(std::string_view cell) {
  return cell.find_first_not_of("0123456789.,+-eE") == std::string_view::npos;
}

/// A semicolon is never part of a number, and a comma may be.
char delimiter_of(std::string_view line) {
  const std::size_t found = line.find_first_of(sheet_delimiters.substr(1));
  return found == std::string_view::npos ? ',' : line[found];
}

std::ptrdiff_t digits_in(std::string_view line) {
  return std::ranges::count_if(line, [](char letter) { return letter >= '0' && letter <= '9'; });
}

}  // namespace

bool read_latency_matrix(std::string_view text, std::string_view source, Records& records) {
  const std::vector<std::string_view> lines = lines_of(text);
  if (lines.empty()) return false;
  const char delimiter = delimiter_of(std::ranges::max(lines, {}, digits_in));
  std::vector<SheetRow> rows = rows_of(lines, 0, delimiter, source);

  // The program prints other things first, and the row of the first thread is empty.
  const auto has_numbers = [](const SheetRow& row) {
    return !row.cells.empty() && std::ranges::all_of(row.cells, is_numeric);
  };
  rows.erase(rows.begin(), std::ranges::find_if(rows, has_numbers));
  std::erase_if(rows, [](const SheetRow& row) { return row.cells.empty(); });
  if (rows.empty()) return false;
  const bool square = rows.size() > 1 && rows.front().cells.size() == rows.size();
  if (square) {
    rows.erase(rows.begin());
  } else if (rows.front().cells.size() != 1) {
    return false;
  }

  Notation notation(delimiter);
  for (const SheetRow& row : rows) notation.observe(row.cell(0));
  LatencyMatrix matrix{std::string(source), {{}}};
  for (const SheetRow& row : rows) {
    const std::size_t thread = matrix.ns.size();
    std::vector<double>& latencies = matrix.ns.emplace_back();
    blaming(row.origin, [&] {
      if (square ? row.cells.size() < thread : row.cells.size() != thread) {
        throw InputError("in a core-to-core matrix this row has {} latencies, not {}", thread,
                         row.cells.size());
      }
      for (std::size_t other = 0; other < thread; ++other) {
        latencies.push_back(notation.read(row.cells[other]));
        if (latencies.back() <= 0) throw InputError("'{}' is not a latency", row.cells[other]);
      }
    });
  }
  records.matrices.push_back(std::move(matrix));
  return true;
}

}  // namespace shmsim
