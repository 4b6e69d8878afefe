// Reads a communication matrix.
#include <algorithm>
#include <cstdlib>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/place/traffic.hpp"
#include "shmsim/scenarios/validation/sheet.hpp"

namespace shmsim {
namespace {

constexpr std::size_t max_file_bytes = 32 * mib;

bool is_number(std::string_view cell) {
  return cell.find_first_of("-+.0123456789") == 0 &&
         cell.find_first_not_of("0123456789.,+-eE '") == std::string_view::npos;
}

/// A comma can be part of a number, and so can a space, so each counts only without the others.
char delimiter_of(std::string_view line) {
  for (const char delimiter : {'\t', ';', '|', ','}) {
    if (line.find(delimiter) != std::string_view::npos) return delimiter;
  }
  return ' ';
}

/// Without titles, comments and empty rows, and without an empty column in front.
std::vector<SheetRow> rows_with_numbers(std::vector<SheetRow> rows, char delimiter) {
  for (SheetRow& row : rows) {
    if (delimiter == ' ') std::erase(row.cells, "");
  }
  std::erase_if(rows, [](const SheetRow& row) {
    const auto numbers = std::ranges::count_if(row.cells, is_number);
    const auto words = std::ssize(row.cells) - numbers - std::ranges::count(row.cells, "");
    return row.cell(0).starts_with('#') || numbers == 0 || numbers < words;
  });
  while (!rows.empty() &&
         std::ranges::all_of(rows, [](const SheetRow& row) { return row.cell(0).empty(); })) {
    for (SheetRow& row : rows) row.cells.erase(row.cells.begin());
  }
  return rows;
}

/// Whether the cells from `first` on are 0, 1, 2 and so on.
bool counts_ranks(const std::vector<std::string>& cells, std::size_t first) {
  for (std::size_t rank = 0; first + rank < cells.size(); ++rank) {
    const std::string& cell = cells[first + rank];
    if (!is_number(cell) || std::strtod(cell.c_str(), nullptr) != static_cast<double>(rank))
      return false;
  }
  return true;
}

void drop_labels(std::vector<SheetRow>& rows) {
  const std::vector<std::string>& top = rows.front().cells;
  const bool has_corner = !is_number(top.front()) && counts_ranks(top, 1);
  if (has_corner || (rows.size() == top.size() + 1 && counts_ranks(top, 0)))
    rows.erase(rows.begin());

  std::vector<std::string> side(rows.size());
  std::ranges::transform(rows, side.begin(), [](const SheetRow& row) { return row.cells.front(); });
  const bool has_side = rows.front().cells.size() == rows.size() + 1 &&
                        (counts_ranks(side, 0) || std::ranges::none_of(side, is_number));
  if (has_corner || has_side) {
    for (SheetRow& row : rows) row.cells.erase(row.cells.begin());
  }
}

}  // namespace

TrafficMatrix read_traffic(const std::filesystem::path& path) {
  const std::string text = read_text_file(path, max_file_bytes);
  const std::vector<std::string_view> lines = lines_of(text);
  // The most numeric line is surely a row of the matrix.
  const auto digits = [](std::string_view line) {
    return std::ranges::count_if(line, [](char letter) { return letter >= '0' && letter <= '9'; }) -
           std::ranges::count_if(line, [](char letter) { return letter >= 'a'; });
  };
  const char delimiter = lines.empty() ? ',' : delimiter_of(std::ranges::max(lines, {}, digits));
  std::vector<SheetRow> rows =
      rows_with_numbers(rows_of(lines, 0, delimiter, path.string()), delimiter);
  if (rows.size() < 2)
    throw InputError("{} has no matrix: a row of bytes for each sender", path.string());
  drop_labels(rows);
  if (rows.size() > max_placed_ranks) {
    throw InputError("{} has {} ranks, past the limit of {}", path.string(), rows.size(),
                     max_placed_ranks);
  }

  // The diagonal may be blank, and a row does not keep a blank at its end.
  if (rows.back().cells.size() + 1 == rows.size()) rows.back().cells.emplace_back();

  Notation notation(delimiter);
  for (const SheetRow& row : rows) {
    for (const std::string& cell : row.cells) notation.observe(cell);
  }
  TrafficMatrix matrix;
  for (const SheetRow& row : rows) {
    blaming(row.origin, [&] {
      if (row.cells.size() != rows.size()) {
        throw InputError(
            "the matrix has {} rows of numbers, so this one needs as many columns, not {}",
            rows.size(), row.cells.size());
      }
      std::vector<double>& sent = matrix.emplace_back();
      for (const std::string& cell : row.cells) {
        sent.push_back(cell.empty() ? 0 : notation.read(cell));
        if (sent.back() < 0) throw InputError("'{}' is not a number of bytes", cell);
      }
    });
  }
  return matrix;
}

}  // namespace shmsim
