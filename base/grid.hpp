// Rows under named columns, and the three formats in which they are written.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace shmsim {

enum class Format : std::uint8_t { table, csv, json };
inline constexpr std::array<std::string_view, 3> format_names{"table", "csv", "json"};

/// A number that is already formatted for a human-readable table.
struct Figure {
  std::string text;
};

/// Nothing, text, or a number.
using GridValue = std::variant<std::monostate, std::string, std::int64_t, double, Figure>;

GridValue with_decimals(double value, int decimals);

std::string text_of(const GridValue& field);

struct Grid {
  std::vector<std::string> header;
  std::vector<std::vector<GridValue>> rows;
};

/// Appends the columns of `right` to `left`. `right` must have as many rows as `left`, or none.
Grid side_by_side(Grid left, const Grid& right);

std::string format_grid(const Grid& grid, Format format);

/// Lines of text in columns, two spaces apart.
class TextColumns {
 public:
  enum class Align : std::uint8_t { left, right };

  void add_column(Align align, std::vector<std::string> values);

  /// The offset at which a column begins. For `columns()`, the offset at which a new one would.
  std::size_t start_of(std::size_t column) const;
  std::size_t columns() const { return columns_.size(); }
  std::string text() const;

 private:
  struct Column {
    Align align;
    std::vector<std::string> values;
    std::size_t width;
  };
  std::vector<Column> columns_;
};

}  // namespace shmsim
