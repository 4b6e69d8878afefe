#include "shmsim/scenarios/validation/sheet.hpp"

#include <algorithm>
#include <cctype>

#include <boost/algorithm/string/replace.hpp>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

constexpr std::size_t max_lines_in_row = 100;

char other_mark(char mark) {
  return mark == '.' ? ',' : '.';
}

/// As in 1,234 and 12,345,678, but not in 0,123 or 1,23.
bool is_grouped(std::string_view whole, char separator) {
  const std::vector<std::string_view> groups = split(whole, separator);
  const auto is_three_digits = [](std::string_view group) {
    return group.size() == 3 && group.find_first_not_of("0123456789") == std::string_view::npos;
  };
  return groups.size() > 1 && !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
         std::all_of(groups.begin() + 1, groups.end(), is_three_digits);
}

}  // namespace

std::string tidy(std::string text) {
  for (const char* space : {"\u00a0", "\u202f"}) boost::replace_all(text, space, " ");
  return std::string(trim(text));
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find_first_of("\r\n")));
    text.remove_prefix(lines.back().size());
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
  }
  return lines;
}

std::optional<std::vector<std::string>> cells_of(std::string_view line, char delimiter) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (quoted && line.substr(at).starts_with("\"\"")) {
      cells.back() += line[at++];
    } else if (line[at] == '"' && (quoted || trim(cells.back()).empty())) {
      quoted = !quoted;
    } else if (line[at] == delimiter && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += line[at];
    }
  }
  if (quoted) return std::nullopt;
  std::ranges::transform(cells, cells.begin(), tidy);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::vector<SheetRow> rows_of(const std::vector<std::string_view>& lines, std::size_t first,
                              char delimiter, std::string_view source) {
  std::vector<SheetRow> rows;
  for (std::size_t next = first; next < lines.size();) {
    const std::size_t start = next;
    const std::string origin = fmt::format("{}:{}", source, start + 1);
    std::string text(lines[next++]);
    auto cells = cells_of(text, delimiter);
    while (!cells) {
      if (next == lines.size() || next - start == max_lines_in_row) {
        throw InputError("{}: a quotation mark is never closed", origin);
      }
      cells = cells_of(text.append("\n").append(lines[next++]), delimiter);
    }
    rows.push_back({origin, std::move(*cells)});
  }
  return rows;
}

void Notation::observe(std::string_view number) {
  const std::size_t last = number.find_last_of(".,");
  if (decimal_mark_ || last == std::string_view::npos || std::isdigit(number.back() & 0xff) == 0) {
    return;
  }
  const char mark = number[last];
  if (!is_grouped(number, mark)) {
    decimal_mark_ = mark;
  } else if (number.find(mark) != last) {
    decimal_mark_ = other_mark(mark);
  }
}

double Notation::read(std::string_view number) const {
  const char mark = decimal_mark_.value_or(usual_mark_);
  if (!decimal_mark_ && is_grouped(number, other_mark(mark))) {
    throw InputError("'{}' may have decimals or a thousands separator; write it without the latter",
                     number);
  }
  std::string whole(number.substr(0, number.find(mark)));
  const std::string_view decimals = number.substr(std::min(whole.size() + 1, number.size()));
  for (const char separator : {other_mark(mark), ' ', '\''}) {
    if (is_grouped(whole, separator)) std::erase(whole, separator);
  }
  if (whole.find(other_mark(mark)) != std::string::npos) {
    throw InputError("'{}' does not go with the file's decimal mark, '{}'", number, mark);
  }
  return parse_number(decimals.empty() ? whole : fmt::format("{}.{}", whole, decimals));
}

}  // namespace shmsim
