#include "shmsim/tools/place/application.hpp"

#include "shmsim/models/machine/placement.hpp"
#include "shmsim/scenarios/cases/resolve.hpp"

namespace shmsim {

ResolvedCase Application::placed(const std::string& placement) const {
  ResolvedCase resolved = resolved_;
  resolved.asked.placement.text = placement;
  resolved.placement =
      std::make_shared<const Placement>(placement_of(machine().topology(), bindings(placement)));
  return resolved;
}

Bindings Application::bindings(const std::string& placement) const {
  return bind_ranks(machine().topology(), placement, resolved_.asked.ranks,
                    resolved_.asked.placement.source->directory);
}

std::vector<int> Application::cores_per_rank() const {
  return shmsim::cores_per_rank(resolved_.asked.placement.text, resolved_.asked.ranks);
}

Measurement BenchmarkApplication::measure(const std::string& placement, Precision precision) const {
  const ResolvedCase resolved = placed(placement);
  return shmsim::measure(precision == Precision::exact ? resolved : quick_case(resolved));
}

}  // namespace shmsim
