#include "shmsim/sim/operations.hpp"

namespace shmsim::sim {

void tell_of(Timeline& timeline, Operation::Kind kind, std::memory_order order, const Place& place,
             std::size_t bytes) {
  Operation operation{timeline.rank(), kind, order, 0, place.offset, bytes};
  if (place.allocation != nullptr) {
    operation.allocation = place.allocation->address;
    operation.label = place.allocation->label;
  }
  const Duration pause = timeline.observer()->performed(operation);
  if (pause > Duration{}) timeline.work_alone(Activity::compute, pause);
}

}  // namespace shmsim::sim
