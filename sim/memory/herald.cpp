#include "shmsim/sim/memory/herald.hpp"

namespace shmsim::sim {

void Herald::tell(Operation::Kind kind, std::memory_order order, const void* address,
                  std::size_t bytes) const {
  const Place place = memory_.find(address, bytes);
  Operation operation{timeline_.rank(), kind, order, 0, place.offset, bytes};
  if (place.allocation != nullptr) {
    operation.allocation = place.allocation->address;
    operation.label = place.allocation->label;
  }
  const Duration pause = timeline_.observer()->performed(operation);
  if (pause > Duration{}) timeline_.work_alone(Activity::compute, pause);
}

void Herald::tell_of_pass(std::initializer_list<const std::byte*> sources,
                          const std::byte* destination, std::size_t bytes,
                          Activity activity) const {
  using enum AddressSpace::Kind;
  const auto tell_unless_variable = [&](Operation::Kind kind, const std::byte* address) {
    if (AddressSpace::kind_of(address) == variable) return;
    tell(kind, std::memory_order_relaxed, address, bytes);
  };
  for (const std::byte* source : sources) tell_unless_variable(Operation::Kind::read, source);
  tell_unless_variable(Operation::Kind::write, destination);

  // A copy between shared memory and a rank's ordinary variables is a header, not payload.
  const auto from = AddressSpace::kind_of(*sources.begin());
  const auto to = AddressSpace::kind_of(destination);
  if ((from == shared && to == variable) || (from == variable && to == shared)) return;
  timeline_.observer()->moved(timeline_.rank(), activity, bytes);
}

void Herald::report_release(Bytes block) const {
  if (!is_heard() || block.data() == nullptr) return;
  if (memory_.find(block.data(), 0).allocation->holders > 1) return;
  tell(Operation::Kind::free, std::memory_order_relaxed, block.data(), 0);
}

}  // namespace shmsim::sim
