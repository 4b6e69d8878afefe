#include "shmsim/tools/calibrate/probe_times.hpp"

#include <algorithm>
#include <cmath>

#include "shmsim/base/errors.hpp"
#include "shmsim/tools/report/table.hpp"

namespace shmsim {

std::vector<double> comparable_ns(const std::vector<ProbeTime>& passes) {
  const bool always_moved = std::ranges::all_of(passes, &ProbeTime::cores_moved);
  std::vector<double> times;
  for (const auto& [ns, cores_moved] : passes) {
    if (cores_moved == always_moved) times.push_back(ns);
  }
  return times;
}

void require_predictions(const std::vector<DataPoint>& data, const Fit& found) {
  for (std::size_t index = 0; index < data.size(); ++index) {
    const PredictedTimes& prediction = found.predictions[index];
    if (prediction.value) continue;
    throw RunError("cannot simulate the probe {}: {}", data[index].name, prediction.failure);
  }
}

std::string format_probes(const std::vector<DataPoint>& data, const Fit& found) {
  std::vector<std::string> names{"probe"};
  std::vector<std::string> times{"measured_ns"};
  std::vector<std::string> errors{"error_pct"};
  for (std::size_t probe = 0; probe < data.size(); ++probe) {
    names.push_back(data[probe].name);
    times.push_back(short_number(1000 * data[probe].measured_us));
    errors.push_back(fmt::format("{:.1f}", 100 * std::expm1(found.equations[probe].log_error)));
  }
  TextColumns layout;
  layout.add_column(TextColumns::Align::left, std::move(names));
  layout.add_column(TextColumns::Align::right, std::move(times));
  layout.add_column(TextColumns::Align::right, std::move(errors));
  return layout.text();
}

}  // namespace shmsim
