#include "shmsim/base/grid.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace shmsim {
namespace {

constexpr std::size_t gap = 2;

/// As in RFC 4180. Text that a spreadsheet would run as a formula gets an apostrophe in front.
std::string csv_field(const GridValue& field) {
  std::string text = text_of(field);
  if (!std::holds_alternative<std::string>(field)) return text;
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string csv_line(const std::vector<GridValue>& values) {
  std::string line;
  for (const GridValue& field : values) line += csv_field(field) + ',';
  line.back() = '\n';
  return line;
}

std::string format_csv(const Grid& grid) {
  std::string text = csv_line({grid.header.begin(), grid.header.end()});
  for (const std::vector<GridValue>& row : grid.rows) text += csv_line(row);
  return text;
}

/// Writes one object on each line.
std::string format_json(const Grid& grid) {
  using Json = nlohmann::ordered_json;
  const auto to_json = []<class Value>(const Value& value) -> Json {
    if constexpr (std::is_same_v<Value, std::monostate>) {
      return nullptr;
    } else if constexpr (std::is_same_v<Value, Figure>) {
      return value.text;
    } else {
      return value;
    }
  };
  std::string text = "[";
  for (const std::vector<GridValue>& row : grid.rows) {
    Json object;
    for (std::size_t column = 0; column < row.size(); ++column) {
      object[grid.header[column]] = std::visit(to_json, row[column]);
    }
    text += &row == grid.rows.data() ? "\n" : ",\n";
    text += object.dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  return text + "\n]\n";
}

std::string format_aligned(const Grid& grid) {
  TextColumns layout;
  for (std::size_t column = 0; column < grid.header.size(); ++column) {
    std::vector<std::string> values{grid.header[column]};
    TextColumns::Align align = TextColumns::Align::right;
    for (const std::vector<GridValue>& row : grid.rows) {
      values.push_back(text_of(row[column]));
      if (std::holds_alternative<std::string>(row[column])) align = TextColumns::Align::left;
    }
    layout.add_column(align, std::move(values));
  }
  return layout.text();
}

}  // namespace

std::string text_of(const GridValue& field) {
  if (const auto* text = std::get_if<std::string>(&field)) return *text;
  if (const auto* integer = std::get_if<std::int64_t>(&field)) return std::to_string(*integer);
  if (const auto* number = std::get_if<double>(&field)) return fmt::format("{}", *number);
  if (const auto* figure = std::get_if<Figure>(&field)) return figure->text;
  return {};
}

GridValue with_decimals(double value, int decimals) {
  const double steps = std::pow(10, decimals);
  return std::round(value * steps) / steps + 0.0;  // Adding zero turns -0 into 0.
}

Grid side_by_side(Grid left, const Grid& right) {
  left.header.insert(left.header.end(), right.header.begin(), right.header.end());
  for (std::size_t row = 0; row < right.rows.size(); ++row) {
    left.rows[row].insert(left.rows[row].end(), right.rows[row].begin(), right.rows[row].end());
  }
  return left;
}

std::string format_grid(const Grid& grid, Format format) {
  if (format == Format::csv) return format_csv(grid);
  return format == Format::json ? format_json(grid) : format_aligned(grid);
}

void TextColumns::add_column(Align align, std::vector<std::string> values) {
  const std::size_t width = std::ranges::max_element(values, {}, &std::string::size)->size();
  columns_.push_back({align, std::move(values), width});
}

std::size_t TextColumns::start_of(std::size_t column) const {
  std::size_t start = 0;
  for (std::size_t before = 0; before < column; ++before) start += columns_[before].width + gap;
  return start;
}

std::string TextColumns::text() const {
  std::string text;
  for (std::size_t line = 0; line < columns_.front().values.size(); ++line) {
    for (const Column& column : columns_) {
      text += column.align == Align::left
                  ? fmt::format("{:<{}}", column.values[line], column.width)
                  : fmt::format("{:>{}}", column.values[line], column.width);
      text.append(gap, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace shmsim
