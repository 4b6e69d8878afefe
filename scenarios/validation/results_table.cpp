// Reads back the table that `--format csv` writes, after a spreadsheet or a person has had it.
#include <algorithm>
#include <array>
#include <cmath>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/validation/records.hpp"
#include "shmsim/scenarios/validation/sheet.hpp"

namespace shmsim {
namespace {

/// What an empty cell in the column means.
enum class Blank : std::uint8_t { preset, mistake };

struct CaseColumn {
  std::string_view name;
  Blank blank;
  bool is_count = false;
};

/// Without `iterations`: how long a run was does not change what it measured.
constexpr std::array<CaseColumn, 15> case_columns{{
    {"machine", Blank::mistake},
    {"library", Blank::mistake},
    {"op", Blank::mistake},
    {"algorithm", Blank::preset},
    {"type", Blank::preset},
    {"nodes", Blank::preset, true},
    {"ranks", Blank::mistake, true},
    {"placement", Blank::preset},
    {"bytes", Blank::preset, true},
    {"network", Blank::preset},
    {"method", Blank::preset},
    {"buffers", Blank::preset},
    {"settings", Blank::preset},
    {"reduction", Blank::preset},
    {"root", Blank::preset, true},
}};

/// In the output of `validate`, `latency_us` is the prediction.
constexpr std::array<std::string_view, 2> time_columns{"measured_us", "latency_us"};

/// "Latency (us)" is `latency_us`.
std::string column_name(std::string_view cell) {
  std::string name = lower_case(cell);
  std::erase_if(name, [](char letter) { return letter == '(' || letter == ')'; });
  std::ranges::replace_if(name, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  return name;
}

bool is_header(const std::vector<std::string>& cells) {
  return cells.size() > 1 && std::ranges::any_of(cells, [](const std::string& cell) {
           return std::ranges::count(time_columns, column_name(cell)) > 0;
         });
}

class Header {
 public:
  explicit Header(const SheetRow& row) : origin_(row.origin), names_(row.cells) {
    std::ranges::transform(names_, names_.begin(), column_name);
    time_ = find(time_columns[0]).value_or(find(time_columns[1]).value_or(0));
  }

  const std::string& origin() const { return origin_; }
  std::size_t size() const { return names_.size(); }
  std::size_t time() const { return time_; }

  std::optional<std::size_t> find(std::string_view name) const {
    const auto found = std::ranges::find(names_, name);
    if (found == names_.end()) return std::nullopt;
    if (std::ranges::count(names_, name) > 1) {
      throw InputError("the header at {} has two columns named {}", origin_, name);
    }
    return found - names_.begin();
  }

 private:
  std::string origin_;
  std::vector<std::string> names_;
  std::size_t time_;
};

/// Undoes a spreadsheet's 1,024 and 16.00, and leaves 4K as it is.
std::string plain_count(std::string_view cell, const Notation& notation) {
  if (cell.find_first_not_of("0123456789.,' ") != std::string_view::npos) return std::string(cell);
  const double count = notation.read(cell);
  if (count != std::floor(count)) throw InputError("'{}' is not a whole number", cell);
  return fmt::format("{:.0f}", count);
}

Record::Values case_of(const SheetRow& row, const Header& header, const Notation& notation) {
  Record::Values values;
  for (const CaseColumn& column : case_columns) {
    const std::optional<std::size_t> position = header.find(column.name);
    if (!position) continue;
    blaming(column.name, [&] {
      std::string_view cell = row.cell(*position);
      if (cell.starts_with('\'')) cell.remove_prefix(1);  // It keeps text from being a formula.
      if (!cell.empty()) {
        values.emplace(column.name, column.is_count ? plain_count(cell, notation) : cell);
      } else if (column.blank == Blank::mistake) {
        throw InputError("the cell is empty; each row must give its own value");
      }
    });
  }
  return values;
}

void read_row(const SheetRow& row, const Header& header, const Notation& notation,
              Records& records) {
  if (row.cells.size() > header.size()) {
    throw InputError("the row has {} cells and the header {}; is there a comma in a number?",
                     row.cells.size(), header.size());
  }
  const std::string_view time = row.cell(header.time());
  const auto notes = header.find("notes");
  if (time.empty()) {
    ++records.left_out["without a time"];
  } else if (notes && row.cell(*notes).find("oversubscribed") != std::string_view::npos) {
    ++records.left_out["with more ranks than cores"];
  } else {
    records.rows.push_back({row.origin, header.origin(), case_of(row, header, notation),
                            blaming("the time", [&] { return notation.read(time); })});
  }
}

/// The first row is a header. Tables that were joined may have more.
void read_rows(const std::vector<SheetRow>& rows, Notation notation, Records& records) {
  const auto for_each_row = [&](auto visit) {
    Header header(rows.front());
    for (const SheetRow& row : rows) {
      if (row.cells.empty() || row.cells.front().starts_with('#')) continue;
      if (is_header(row.cells)) {
        header = Header(row);
      } else {
        blaming(row.origin, [&] { visit(row, header); });
      }
    }
  };
  for_each_row([&](const SheetRow& row, const Header& header) {
    notation.observe(row.cell(header.time()));
  });
  for_each_row(
      [&](const SheetRow& row, const Header& header) { read_row(row, header, notation, records); });
}

}  // namespace

bool read_results_table(std::string_view text, std::string_view source, Records& records) {
  std::vector<std::string_view> lines = lines_of(text);
  for (std::size_t line = 0; line < lines.size(); ++line) {
    if (lines[line].starts_with('#')) lines[line].remove_prefix(1);  // As numpy writes a header.
    for (const char delimiter : sheet_delimiters) {
      if (!is_header(cells_of(lines[line], delimiter).value_or(std::vector<std::string>())))
        continue;
      read_rows(rows_of(lines, line, delimiter, source), Notation(delimiter), records);
      return true;
    }
  }
  return false;
}

}  // namespace shmsim
