#include "shmsim/sim/memory/observer_hooks.hpp"

namespace shmsim::sim {

void ObserverHooks::notify(MemoryOperation::Kind kind, std::memory_order order, const void* address,
                           std::size_t bytes) const {
  const MemoryRef ref = memory_.find(address, bytes);
  MemoryOperation operation{clock_.rank(), kind, order, 0, ref.offset, bytes};
  if (ref.allocation != nullptr) {
    operation.allocation = ref.allocation->address;
    operation.label = ref.allocation->label;
  }
  const Duration pause = clock_.observer()->performed(operation);
  if (pause > Duration{}) clock_.work_alone(Activity::compute, pause);
}

void ObserverHooks::notify_of_pass(std::initializer_list<const std::byte*> sources,
                                   const std::byte* destination, std::size_t bytes,
                                   Activity activity) const {
  using enum AddressSpace::Kind;
  const auto notify_unless_variable = [&](MemoryOperation::Kind kind, const std::byte* address) {
    if (AddressSpace::kind_of(address) == variable) return;
    notify(kind, std::memory_order_relaxed, address, bytes);
  };
  for (const std::byte* source : sources)
    notify_unless_variable(MemoryOperation::Kind::read, source);
  notify_unless_variable(MemoryOperation::Kind::write, destination);

  // A copy between shared memory and a rank's ordinary variables is a header, not payload.
  const auto from = AddressSpace::kind_of(*sources.begin());
  const auto to = AddressSpace::kind_of(destination);
  if ((from == shared && to == variable) || (from == variable && to == shared)) return;
  clock_.observer()->moved(clock_.rank(), activity, bytes);
}

void ObserverHooks::report_release(Bytes block) const {
  if (!is_observed() || block.data() == nullptr) return;
  if (memory_.find(block.data(), 0).allocation->holders > 1) return;
  notify(MemoryOperation::Kind::free, std::memory_order_relaxed, block.data(), 0);
}

}  // namespace shmsim::sim
