// Reads the table that `--format csv` writes, even after editing in a spreadsheet or by hand.
#include <algorithm>
#include <array>
#include <cmath>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/tools/measurements/csv/number_format.hpp"
#include "shmsim/tools/measurements/csv/rows.hpp"
#include "shmsim/tools/measurements/imported_results.hpp"
#include "shmsim/tools/report/columns.hpp"

namespace shmsim {
namespace {

/// What an empty cell in the column means.
enum class Blank : std::uint8_t { use_default, mistake };

struct CaseColumn {
  std::string_view name;
  Blank blank;
  bool is_count = false;
};

/// The columns that describe a case. `iterations` is not one, since the length of a run does not
/// change what it measures.
constexpr std::array<CaseColumn, 15> case_columns{{
    {"machine", Blank::mistake},
    {"library", Blank::mistake},
    {"op", Blank::mistake},
    {"algorithm", Blank::use_default},
    {"type", Blank::use_default},
    {"nodes", Blank::use_default, true},
    {"ranks", Blank::mistake, true},
    {"placement", Blank::use_default},
    {"bytes", Blank::use_default, true},
    {"network", Blank::use_default},
    {"method", Blank::use_default},
    {"buffers", Blank::use_default},
    {"settings", Blank::use_default},
    {"reduction", Blank::use_default},
    {"root", Blank::use_default, true},
}};

/// In order of preference, because in the output of `validate`, `latency_us` is the prediction.
constexpr std::array<std::string_view, 2> time_columns{"measured_us", "latency_us"};

/// Normalises a header cell, so that "Latency (µs)" becomes `latency_us`. It also drops the `#`
/// with which numpy starts a header.
std::string column_name(std::string_view cell) {
  std::string name = lower_case(cell);
  for (const char* micro : {"\u00B5", "\u03BC"}) boost::replace_all(name, micro, "u");
  const auto parts_words = [](char letter) {
    return std::string_view("#()[]-_").find(letter) != std::string_view::npos;
  };
  std::ranges::replace_if(name, parts_words, ' ');
  return fmt::to_string(fmt::join(words_of(name), "_"));
}

/// A quick filter, which saves parsing the cells of most rows.
bool mentions_time(std::string_view text) {
  const std::string lowered = lower_case(text);
  return lowered.find("latency") != std::string::npos ||
         lowered.find("measured") != std::string::npos;
}

bool is_header(const std::vector<std::string>& cells) {
  return cells.size() > 1 && std::ranges::any_of(cells, [](const std::string& cell) {
           return mentions_time(cell) && std::ranges::count(time_columns, column_name(cell)) > 0;
         });
}

/// Whether `typed` is a typo for `name`: one letter is added, dropped or changed, or two are
/// swapped.
bool is_typo_for(std::string_view typed, std::string_view name) {
  const auto [typed_rest, name_rest] = std::ranges::mismatch(typed, name);
  const std::string_view a(typed_rest, typed.end());
  const std::string_view b(name_rest, name.end());
  const auto from = [](std::string_view text, std::size_t skipped) {
    return text.substr(std::min(skipped, text.size()));
  };
  return from(a, 1) == b || a == from(b, 1) || from(a, 1) == from(b, 1) ||
         (a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0] && from(a, 2) == from(b, 2));
}

class Header {
 public:
  explicit Header(const CsvRow& row) : origin_(row.start.origin()), names_(row.cells) {
    std::ranges::transform(names_, names_.begin(), column_name);
    time_ = find(time_columns[0]).value_or(find(time_columns[1]).value_or(0));
    notes_ = find("notes");
    const auto min = find("min_us");
    const auto max = find("max_us");
    // Beside `measured_us`, they are predictions.
    if (min && max && !find(time_columns[0])) extremes_ = {*min, *max};
    for (const CaseColumn& column : case_columns) {
      if (const auto position = find(column.name)) stated_.emplace_back(&column, *position);
    }
  }

  const std::string& origin() const { return origin_; }
  std::size_t size() const { return names_.size(); }
  std::size_t time() const { return time_; }
  std::optional<std::size_t> notes() const { return notes_; }
  /// The positions of the measured `min_us` and `max_us`.
  const auto& extremes() const { return extremes_; }
  /// The case columns that are present, with their positions.
  const auto& stated() const { return stated_; }

  /// If a case column is missing, returns the columns that shmsim never writes. Throws InputError
  /// if one of them looks like a misspelling of the missing column.
  std::vector<std::string> doubtful_names() const {
    if (stated_.size() == case_columns.size()) return {};
    std::vector<std::string> doubtful = names_;
    std::erase_if(doubtful, [](const std::string& name) {
      return name.empty() || std::ranges::count(time_columns, name) > 0 ||
             std::ranges::count(columns(), name, &Column::name) > 0 ||
             std::ranges::count(range_columns(), name, &Column::name) > 0 ||
             std::ranges::count(overlap_columns(), name, &Column::name) > 0;
    });
    for (const std::string& name : doubtful) {
      for (const CaseColumn& column : case_columns) {
        if (name.size() < 3 || !is_typo_for(name, column.name) || find(column.name)) continue;
        throw InputError("unknown column '{}'; did you mean '{}'? If not, rename it", name,
                         column.name);
      }
    }
    return doubtful;
  }

 private:
  std::optional<std::size_t> find(std::string_view name) const {
    const auto found = std::ranges::find(names_, name);
    if (found == names_.end()) return std::nullopt;
    if (std::ranges::count(names_, name) > 1) {
      throw InputError("the header has two columns named {}", name);
    }
    return found - names_.begin();
  }

  std::string origin_;
  std::vector<std::string> names_;
  std::size_t time_ = 0;
  std::optional<std::size_t> notes_;
  std::optional<std::pair<std::size_t, std::size_t>> extremes_;
  std::vector<std::pair<const CaseColumn*, std::size_t>> stated_;
};

/// Removes a spreadsheet's formatting from counts such as 1,024 and 16.00. It leaves 4K as it is.
std::string plain_count(std::string_view cell, const NumberFormat& number_format) {
  if (cell.find_first_not_of("0123456789.,' ") != std::string_view::npos) return std::string(cell);
  const double count = number_format.read_count(cell);
  if (count != std::floor(count)) throw InputError("'{}' is not a whole number", cell);
  return fmt::format("{:.0f}", count);
}

ImportedRow::Values case_of(const CsvRow& row, const Header& header,
                            const NumberFormat& number_format) {
  ImportedRow::Values values;
  for (const auto& stated : header.stated()) {
    const CaseColumn& column = *stated.first;
    blaming(column.name, [&] {
      std::string_view cell = row.cell(stated.second);
      // A leading apostrophe only keeps a spreadsheet from reading the cell as a formula.
      if (cell.starts_with('\'')) cell.remove_prefix(1);
      if (!cell.empty()) {
        values.emplace(column.name, column.is_count ? plain_count(cell, number_format) : cell);
      } else if (column.blank == Blank::mistake) {
        throw InputError("the cell is empty; each row must give its own value");
      }
    });
  }
  return values;
}

/// A row is useful without its extremes, so cells that cannot be such times are ignored.
std::optional<RankExtremes> extremes_of(const CsvRow& row, const Header& header,
                                        const NumberFormat& number_format, double mean_us) {
  if (!header.extremes()) return std::nullopt;
  try {
    const double min_us = number_format.read(row.cell(header.extremes()->first));
    const double max_us = number_format.read(row.cell(header.extremes()->second));
    if (min_us <= 0 || min_us >= mean_us || max_us <= mean_us) return std::nullopt;
    return RankExtremes{min_us, max_us};
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void read_row(const CsvRow& row, const Header& header, const NumberFormat& number_format,
              ImportedResults& imported) {
  if (row.cells.size() > header.size()) {
    throw InputError("the row has {} cells and the header {}; is there a comma in a number?",
                     row.cells.size(), header.size());
  }
  const std::string_view time = row.cell(header.time());
  const auto notes = header.notes();
  if (time.empty()) {
    ++imported.left_out["without a time"];
  } else if (notes && row.cell(*notes).find("oversubscribed") != std::string_view::npos) {
    ++imported.left_out["with more ranks than cores"];
  } else {
    ImportedRow read{row.start.origin(), header.origin(), case_of(row, header, number_format),
                     blaming("the time", [&] { return number_format.read(time); })};
    read.extremes = extremes_of(row, header, number_format, read.latency_us);
    imported.add(std::move(read));
  }
}

/// The next line must be a header. More headers may follow, if tables were concatenated.
void read_rows(const TextLines& lines, char delimiter, ImportedResults& imported) {
  const auto for_each_case = [&](auto visit) {
    std::optional<Header> header;
    for_each_row(lines, delimiter, [&](const CsvRow& row) {
      if (is_header(row.cells)) {
        for (std::string& name : header.emplace(row).doubtful_names()) {
          imported.ignored_columns.insert(std::move(name));
        }
      } else if (!row.is_comment()) {
        visit(row, header.value());
      }
      return true;
    });
  };
  NumberFormat number_format(delimiter);
  for_each_case([&](const CsvRow& row, const Header& header) {
    number_format.observe(row.cell(header.time()));
  });
  for_each_case([&](const CsvRow& row, const Header& header) {
    read_row(row, header, number_format, imported);
  });
}

}  // namespace

bool read_results_table(std::string_view text, std::string_view source, ImportedResults& imported) {
  TextLines lines(text, source);
  for (TextLines before = lines; lines.next(); before = lines) {
    if (!mentions_time(lines.line())) continue;
    for (const char delimiter : csv_delimiters) {
      const auto cells = [&] { return cells_of(lines.line(), delimiter); };
      if (!is_header(blaming(lines.origin(), cells))) continue;
      read_rows(before, delimiter, imported);
      return true;
    }
  }
  return false;
}

}  // namespace shmsim
