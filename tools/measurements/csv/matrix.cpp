#include "shmsim/tools/measurements/csv/matrix.hpp"

#include <algorithm>
#include <cstdlib>
#include <span>

#include "shmsim/base/errors.hpp"

namespace shmsim {
namespace {

using Rows = std::vector<CsvRow>;

bool is_number(std::string_view cell) {
  return cell.find_first_of("-+.0123456789") == 0 &&
         cell.find_first_not_of("0123456789.,+-eE '") == std::string_view::npos;
}

/// Detects the delimiter from the most numeric line, which is surely a row of the matrix.
char delimiter_of(TextLines lines) {
  std::string_view surest;
  std::ptrdiff_t most = 0;
  while (lines.next()) {
    const std::string_view line = lines.line();
    const auto digits =
        std::ranges::count_if(line, [](char letter) { return letter >= '0' && letter <= '9'; }) -
        std::ranges::count_if(line, [](char letter) { return letter >= 'a'; });
    if (digits <= most || line.starts_with('#')) continue;
    most = digits;
    surest = line;
  }
  for (const char delimiter : csv_delimiters) {
    if (surest.find(delimiter) != std::string_view::npos) return delimiter;
  }
  return ' ';
}

bool is_mostly_numbers(const CsvRow& row) {
  const auto numbers = std::ranges::count_if(row.cells, is_number);
  const auto words = std::ssize(row.cells) - numbers - std::ranges::count(row.cells, "");
  return !row.is_comment() && numbers > 0 && numbers >= words;
}

void drop_columns(Rows& rows, std::ptrdiff_t count) {
  for (CsvRow& row : rows) {
    row.cells.erase(row.cells.begin(), row.cells.begin() + count);
    row.width -= count;
  }
}

void drop_margin(Rows& rows) {
  const auto indent = [](const CsvRow& row) {
    return std::ranges::find_if_not(row.cells, &std::string::empty) - row.cells.begin();
  };
  drop_columns(rows, indent(*std::ranges::min_element(rows, {}, indent)));
}

using Cells = std::span<const std::string>;

/// Whether the cells count up from 0 or from 1. With `in_any_order`, they are sorted first.
bool are_ranks(Cells cells, bool in_any_order = false) {
  if (cells.size() < 2 || !std::ranges::all_of(cells, is_number)) return false;
  std::vector<double> numbers;
  for (const std::string& cell : cells) numbers.push_back(std::strtod(cell.c_str(), nullptr));
  if (in_any_order) std::ranges::sort(numbers);
  const auto skips = [](double before, double after) { return after != before + 1; };
  return (numbers[0] == 0 || numbers[0] == 1) &&
         std::ranges::adjacent_find(numbers, skips) == numbers.end();
}

bool are_names(Cells cells) {
  return std::ranges::none_of(cells, is_number) && std::ranges::count(cells, "") == 0;
}

/// Whether the first row and column are labels that meet in a corner.
bool has_corner(const CsvRow& first, Cells side) {
  if (is_number(side.front())) return false;
  const Cells across = Cells(first.cells).subspan(1);
  const Cells down = side.subspan(1);
  if (!are_ranks(across, /*in_any_order=*/true) && !are_ranks(down, /*in_any_order=*/true))
    return false;
  if (are_ranks(across) && (are_ranks(down) || are_names(down))) return true;
  throw InputError("{}: the labels of the columns and of the rows must be the ranks, in order",
                   first.start.origin());
}

// A top row of names needs no handling here, since it was already dropped with the titles.
void drop_labels(Rows& rows) {
  std::vector<std::string> side(rows.size());
  std::ranges::transform(rows, side.begin(), [](const CsvRow& row) { return row.cells.front(); });
  const Cells top = rows.front().cells;
  const bool both = has_corner(rows.front(), side);
  const bool has_top = both || (rows.size() == top.size() + 1 && are_ranks(top));
  const bool has_side =
      both || are_names(side) || (top.size() == rows.size() + 1 && are_ranks(side));
  if (has_top) rows.erase(rows.begin());
  if (has_side) drop_columns(rows, 1);
}

}  // namespace

CsvMatrix matrix_in(std::string_view text, std::string_view source, std::size_t max_side) {
  const TextLines lines(text, source);
  const char delimiter = delimiter_of(lines);
  CsvMatrix matrix{{}, NumberFormat(delimiter)};
  Rows& rows = matrix.rows;
  const std::size_t with_labels = max_side + 1;
  for_each_row(lines, delimiter, [&](CsvRow& row) {
    if (!is_mostly_numbers(row)) return true;
    const std::size_t filled = row.cells.size() - std::ranges::count(row.cells, "");
    rows.push_back(std::move(row));
    matrix.is_too_large = std::max(rows.size(), filled) > with_labels;
    return !matrix.is_too_large;
  });
  if (rows.empty()) return matrix;
  drop_margin(rows);
  drop_labels(rows);
  matrix.is_too_large = matrix.is_too_large || rows.size() > max_side;
  for (const CsvRow& row : rows) {
    for (const std::string& cell : row.cells) matrix.number_format.observe(cell);
  }
  return matrix;
}

}  // namespace shmsim
