#include "shmsim/scenarios/place/application.hpp"

#include "shmsim/models/placement.hpp"
#include "shmsim/scenarios/abridged.hpp"

namespace shmsim {

ResolvedCase BenchmarkApplication::placed(const std::string& placement) const {
  ResolvedCase resolved = resolved_;
  resolved.asked.placement.text = placement;
  resolved.placement = std::make_shared<const Placement>(
      place(resolved.machine->topology(), placement, resolved.asked.ranks, Oversubscription::refuse,
            resolved.asked.placement.source->directory));
  return resolved;
}

Measurement BenchmarkApplication::measure(const std::string& placement, Precision precision) const {
  const ResolvedCase resolved = placed(placement);
  return shmsim::measure(precision == Precision::exact ? resolved : abridged(resolved));
}

}  // namespace shmsim
