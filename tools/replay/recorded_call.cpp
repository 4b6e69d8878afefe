#include "shmsim/tools/replay/recorded_call.hpp"

namespace shmsim {
namespace {

/// Only the element's size affects the time. A wider one, such as a complex number, counts as
/// several.
Type type_of(std::uint64_t element_bytes) {
  if (element_bytes == 0 || element_bytes % 4 != 0) return Type::int8;
  return element_bytes % 8 == 0 ? Type::float64 : Type::float32;
}

Reduction reduction_of(const Action& action) {
  if (!action.has(Action::user_reduction)) return {};
  // The function does nothing, since the buffers are timing-only.
  return {[](std::byte*, const std::byte*, const std::byte*, std::size_t) {},
          !action.has(Action::noncommutative)};
}

Blocks back_to_back(const std::vector<std::uint64_t>& sizes, std::vector<Extent>& extents) {
  for (const std::uint64_t bytes : sizes) append_extent(extents, bytes);
  return Blocks::varying(extents);
}

}  // namespace

RecordedCall::RecordedCall(const Action& action, const Event& event, const Comm& comm,
                           ReplayBuffers& buffers)
    : call_{.collective = recorded_collective(action),
            .in = buffers.at(action.address, action.bytes),
            .out = buffers.at(action.out_address, action.out_bytes),
            .type = type_of(action.element_bytes),
            .reduction = reduction_of(action),
            .root = action.peer == recording::none ? 0 : static_cast<int>(action.peer)} {
  const bool in_place = action.has(Action::in_place);
  const bool vary = action.has(Action::blocks_vary);
  const auto in_blocks = [&](std::size_t block) {
    return vary ? back_to_back(event.in_blocks, in_extents_) : Blocks::equal(block);
  };
  const auto out_blocks = [&](std::size_t block) {
    return vary ? back_to_back(event.out_blocks, out_extents_) : Blocks::equal(block);
  };
  const std::size_t bytes = collective_bytes(action, comm.size());

  switch (call_.collective) {
    case Collective::bcast:
      call_.in = {};
      call_.out = buffers.at(action.out_address, bytes);
      break;
    case Collective::gather:
    case Collective::allgather:
      call_.out_blocks = out_blocks(bytes);
      if (in_place) call_.in = call_.out_block(comm.rank());
      break;
    case Collective::scatter:
      call_.in_blocks = in_blocks(bytes);
      if (in_place)
        call_.out = call_.in_blocks[comm.rank()].of(buffers.at(action.address, action.bytes));
      break;
    case Collective::alltoall:
      call_.in_blocks = in_blocks(bytes);
      call_.out_blocks = out_blocks(bytes);
      call_.swap_in_place = in_place;
      break;
    case Collective::reduce_scatter:
    case Collective::reduce_scatter_block:
      call_.in_blocks = in_blocks(action.out_bytes).equal_if_possible();
      break;
    default: break;
  }
}

}  // namespace shmsim
