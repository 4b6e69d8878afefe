#include "shmsim/tools/calibrate/datum.hpp"

#include <algorithm>
#include <cmath>

namespace shmsim {

Datum datum_of(const ResolvedCase& resolved, std::string name, double measured_us, double weight) {
  Level span = Level::core;
  for (const Location& location : *resolved.placement) {
    span = std::max(span, distance(resolved.placement->front(), location));
  }
  const Case& asked = resolved.asked;
  const std::vector<std::string_view> libraries = profile_names();
  const auto library = std::ranges::find(libraries, resolved.library->name()) - libraries.begin();
  return {std::move(name),
          measured_us,
          weight,
          {8 * static_cast<double>(library), 4 * static_cast<double>(span),
           static_cast<double>(position_of(asked.benchmark.op)), std::log2(asked.ranks),
           std::log2(asked.benchmark.bytes + line_bytes)},
          [resolved](const Candidate& candidate, Precision precision) {
            return candidate.simulate(resolved, precision);
          }};
}

}  // namespace shmsim
