#include "shmsim/tools/replay/recorded_call.hpp"

#include "shmsim/tools/replay/intercomm.hpp"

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

bool has_one_buffer(const Action& action) {
  return action.has(Action::in_place) || recorded_collective(action) == Collective::bcast;
}

}  // namespace

RecordedCall::RecordedCall(const Action& action, const Event& event, Comm& comm, Comm* local,
                           ReplayBuffers& buffers, std::optional<Schedules> schedules)
    : action_(action),
      comm_(comm),
      local_(local),
      schedules_(schedules),
      call_{
          .collective = recorded_collective(action),
          .type = type_of(action.element_bytes),
          .reduction = reduction_of(action),
          .root = action.peer >= recording::root_in_own_group ? 0 : static_cast<int>(action.peer)} {
  find_buffers(buffers);
  find_blocks(event);
}

void RecordedCall::find_buffers(ReplayBuffers& buffers) {
  const auto contiguous = [&](std::optional<SpreadBuffer>& spread, std::uint64_t address,
                              std::size_t bytes, recording::BlockLayout layout) {
    if (layout.is_contiguous()) return buffers.at(address, bytes);
    return spread.emplace(comm_, buffers, address, bytes, layout).packed();
  };
  if (!has_one_buffer(action_)) {
    call_.in = contiguous(spread_in_, action_.address, action_.bytes, action_.layout);
    call_.out = contiguous(spread_out_, action_.out_address, action_.out_bytes, action_.out_layout);
    return;
  }
  const Bytes whole =
      contiguous(spread_out_, action_.out_address, std::max(action_.bytes, action_.out_bytes),
                 action_.bytes > action_.out_bytes ? action_.layout : action_.out_layout);
  if (call_.collective == Collective::bcast) {
    call_.out = whole;
  } else {
    call_.in = whole.first(action_.bytes);
    call_.out = whole.first(action_.out_bytes);
  }
}

void RecordedCall::find_blocks(const Event& event) {
  const bool in_place = action_.has(Action::in_place);
  const bool vary = action_.has(Action::blocks_vary);
  const auto in_blocks = [&](std::size_t block) {
    return vary ? back_to_back(event.in_blocks, in_extents_) : Blocks::equal(block);
  };
  const auto out_blocks = [&](std::size_t block) {
    return vary ? back_to_back(event.out_blocks, out_extents_) : Blocks::equal(block);
  };
  const int peers = comm_.size() - (local_ != nullptr ? local_->size() : 0);

  switch (call_.collective) {
    case Collective::gather:
    case Collective::allgather:
      call_.out_blocks = out_blocks(action_.bytes);
      if (in_place) call_.in = call_.out_block(comm_.rank());
      break;
    case Collective::scatter:
      call_.in_blocks = in_blocks(action_.out_bytes);
      if (in_place) {
        call_.out = call_.in_blocks[comm_.rank()].of(Bytes(call_.out.data(), action_.bytes));
      }
      break;
    case Collective::alltoall:
      call_.in_blocks = in_blocks(action_.bytes / peers);
      call_.out_blocks = out_blocks(action_.out_bytes / peers);
      call_.swap_in_place = in_place;
      break;
    case Collective::reduce_scatter:
    case Collective::reduce_scatter_block:
      call_.in_blocks = in_blocks(action_.out_bytes).equal_if_possible();
      break;
    default: break;
  }
}

std::string_view RecordedCall::schedule(const Comm& comm, const Call& call) const {
  return select_schedule(*schedules_, comm.shape_of(call), action_.has(Action::in_place));
}

std::string_view RecordedCall::algorithm() const {
  if (local_ != nullptr) return "inter";
  if (!schedules_) return comm_.library().select(comm_.shape_of(call_)).ran().algorithm->name;
  const std::string_view text = schedule(comm_, call_);
  return text.substr(0, text.find(':'));
}

void RecordedCall::run_within(Comm& comm, const Call& call) const {
  if (!schedules_) return comm.run(call);
  run_schedule(comm, call, schedule(comm, call));
}

void RecordedCall::run() {
  if (auto& spread = has_one_buffer(action_) ? spread_out_ : spread_in_) {
    spread->pack(spread->packed().first(action_.bytes));
  }
  // `Comm::run` charges this itself.
  if (schedules_ || local_ != nullptr) {
    comm_.transport().charge(comm_.library().messaging().overheads.collective);
  }
  if (local_ == nullptr) {
    run_within(comm_, call_);
  } else {
    const auto run_local = [&](const Call& call) { run_within(*local_, call); };
    Intercomm(comm_, *local_, run_local).run(call_, action_.peer);
  }
  if (spread_out_) spread_out_->unpack(spread_out_->packed().first(action_.out_bytes));
}

}  // namespace shmsim
