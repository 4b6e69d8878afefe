// Reads a communication matrix.
#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/tools/measurements/sheet/matrix.hpp"
#include "shmsim/tools/place/traffic.hpp"

namespace shmsim {
namespace {

constexpr std::size_t max_file_bytes = 32 * mib;

/// A blank cell is 0.
std::vector<double> bytes_in(const SheetRow& row, std::size_t ranks, const Notation& notation) {
  if (row.cells.size() > ranks || row.width < ranks) {
    throw InputError("the matrix has {} rows of numbers, so this one needs as many columns, not {}",
                     ranks, row.cells.size());
  }
  std::vector<double> sent;
  for (const std::string& cell : row.cells) {
    sent.push_back(cell.empty() ? 0 : notation.read_count(cell));
    if (sent.back() < 0) throw InputError("'{}' is not a number of bytes", cell);
  }
  sent.resize(ranks);
  return sent;
}

}  // namespace

TrafficMatrix read_traffic(const std::filesystem::path& path) {
  const std::string source = path.string();
  const std::string text = read_text_file(path, max_file_bytes);
  const SheetMatrix sheet = matrix_in(text, source, max_placed_ranks);
  if (sheet.is_too_large) {
    throw InputError("{} is past the limit of {} ranks", source, max_placed_ranks);
  }
  if (sheet.rows.size() < 2) {
    throw InputError("{} has no matrix: a row of bytes for each sender", source);
  }
  TrafficMatrix matrix;
  for (const SheetRow& row : sheet.rows) {
    matrix.push_back(blaming(row.start.origin(),
                             [&] { return bytes_in(row, sheet.rows.size(), sheet.notation); }));
  }
  return matrix;
}

}  // namespace shmsim
