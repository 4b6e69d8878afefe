#include "shmsim/tools/measurements/csv/number_format.hpp"

#include <algorithm>
#include <cctype>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

char other_mark(char mark) {
  return mark == '.' ? ',' : '.';
}

/// Whether `separator` groups thousands, as in 1,234 and 12,345,678, but not in 0,123 or 1,23.
bool is_grouped(std::string_view whole, char separator) {
  if (whole.find(separator) > 3) return false;
  const std::vector<std::string_view> groups = split(whole, separator);
  const auto is_three_digits = [](std::string_view group) {
    return group.size() == 3 && group.find_first_not_of("0123456789") == std::string_view::npos;
  };
  return !groups[0].empty() && groups[0][0] != '0' &&
         std::all_of(groups.begin() + 1, groups.end(), is_three_digits);
}

void refuse_if_grouped(std::string_view number, char mark) {
  if (!is_grouped(number, mark)) return;
  throw InputError("'{}' may have decimals or a thousands separator; write it without the latter",
                   number);
}

}  // namespace

void NumberFormat::observe(std::string_view number) {
  if (decimal_mark_) return;
  const std::size_t last = number.find_last_of(".,");
  if (last == std::string_view::npos || std::isdigit(number.back() & 0xff) == 0) return;
  const char mark = number[last];
  if (!is_grouped(number, mark)) {
    decimal_mark_ = mark;
  } else if (number.find(mark) != last) {
    decimal_mark_ = other_mark(mark);
  }
}

double NumberFormat::read(std::string_view number) const {
  if (number.empty()) throw InputError("a cell is empty");
  const char mark = decimal_mark_.value_or(usual_mark_);
  if (!decimal_mark_) refuse_if_grouped(number, other_mark(mark));
  std::string whole(number.substr(0, number.find(mark)));
  const std::string_view decimals = number.substr(std::min(whole.size() + 1, number.size()));
  for (const char separator : {other_mark(mark), ' ', '\''}) {
    if (is_grouped(whole, separator)) std::erase(whole, separator);
  }
  if (whole.find(other_mark(mark)) != std::string::npos) {
    throw InputError("'{:.80}' does not go with the file's decimal mark, '{}'", number, mark);
  }
  return parse_number(decimals.empty() ? whole : fmt::format("{}.{}", whole, decimals));
}

double NumberFormat::read_count(std::string_view number) const {
  if (!decimal_mark_) refuse_if_grouped(number, usual_mark_);
  return read(number);
}

}  // namespace shmsim
