#include "shmsim/tools/calibrate/fitted_values.hpp"

#include <algorithm>
#include <cmath>

#include "shmsim/base/grid.hpp"
#include "shmsim/tools/calibrate/advice.hpp"

namespace shmsim {
namespace {

std::string format_changes(const Unknowns& unknowns, const Fit& fit,
                           const std::vector<double>& left) {
  Grid grid{{"parameter", "base", "fitted", "uncertainty_pct"}};
  for (std::size_t index = 0; index < unknowns.size(); ++index) {
    if (!fit.constrained[index]) continue;
    grid.rows.push_back({unknowns[index].name(), rounded_for_display(unknowns[index].base),
                         rounded_for_display(fit.values[index]), std::round(100 * left[index])});
  }
  return format_grid(grid, Format::table);
}

/// The position of the name, which is appended if it is new.
std::size_t place_in(std::vector<std::string>& names, const std::string& name) {
  const std::size_t place = std::ranges::find(names, name) - names.begin();
  if (place == names.size()) names.push_back(name);
  return place;
}

std::string format_by_owner(const Unknowns& unknowns, const Fit& fit,
                            const std::vector<double>& left, bool overheads) {
  Grid grid{{overheads ? "overhead" : "parameter"}};
  std::vector<std::string> keys;
  for (std::size_t index = 0; index < unknowns.size(); ++index) {
    const Unknown& unknown = unknowns[index];
    if (unknown.libraries.empty() == overheads || !fit.constrained[index]) continue;
    const std::size_t column = place_in(grid.header, unknown.owner);
    const std::size_t line = place_in(keys, unknown.key);
    if (line == grid.rows.size()) grid.rows.push_back({unknown.key});
    for (std::vector<GridValue>& row : grid.rows) row.resize(grid.header.size());
    const std::string_view mark = left[index] > determined_deviation ? "~" : "";
    grid.rows[line][column] =
        Figure{fmt::format("{}{}", mark, rounded_for_display(fit.values[index]))};
  }
  return keys.empty() ? "" : format_grid(grid, Format::table) + '\n';
}

}  // namespace

std::string format_fitted_values(const Unknowns& unknowns, const Fit& fit) {
  const std::vector<double> left = deviations(fit.equations, unknowns.size());
  if (unknowns.bases().size() == 1) return format_changes(unknowns, fit, left);
  return format_by_owner(unknowns, fit, left, /*overheads=*/false) +
         format_by_owner(unknowns, fit, left, /*overheads=*/true) +
         "~ marks a value that the rows do not determine. They have no bearing on a missing one.\n";
}

}  // namespace shmsim
