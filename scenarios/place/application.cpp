#include "shmsim/scenarios/place/application.hpp"

#include "shmsim/models/placement.hpp"
#include "shmsim/scenarios/abridged.hpp"

namespace shmsim {

ResolvedCase Application::placed(const std::string& placement) const {
  ResolvedCase resolved = resolved_;
  resolved.asked.placement.text = placement;
  resolved.placement = std::make_shared<const Placement>(
      place(resolved.machine->topology(), placement, resolved.asked.ranks, Oversubscription::refuse,
            resolved.asked.placement.source->directory));
  return resolved;
}

std::vector<Portrait> Application::portray_against_default(const std::string& best) const {
  std::vector<Portrait> portraits{portray(best, "the best placement")};
  if (best != "core") portraits.push_back(portray("core", "the default, core"));
  return portraits;
}

Measurement BenchmarkApplication::measure(const std::string& placement, Precision precision) const {
  const ResolvedCase resolved = placed(placement);
  return shmsim::measure(precision == Precision::exact ? resolved : abridged(resolved));
}

}  // namespace shmsim
