#include "shmsim/tools/replay/mpi_objects.hpp"

#include <numeric>

#include "shmsim/base/errors.hpp"

namespace shmsim {
namespace {

/// The widest integer type whose size divides both `bytes` and `offset`.
Type widest_integer(std::size_t bytes, std::size_t offset) {
  for (const Type type : {Type::int64, Type::int32}) {
    if ((bytes | offset) % size_of(type) == 0) return type;
  }
  return Type::int8;
}

/// The blocks of the access, if either side has gaps. `room` is the rest of the target's window.
std::optional<rma::Segments> segments_of(const Action& action, std::size_t room) {
  const recording::BlockLayout origin = action.layout;
  recording::BlockLayout target = action.out_layout;
  if ((origin.is_contiguous() && target.is_contiguous()) || action.bytes == 0) return std::nullopt;
  if (target.footprint(action.bytes) > room) target.gap_bytes = 0;
  rma::Segments segments{action.bytes};
  for (const recording::BlockLayout& side : {origin, target}) {
    if (!side.is_contiguous())
      segments.bytes = std::min<std::size_t>(segments.bytes, side.block_bytes);
  }
  for (std::size_t done = 0; done + segments.bytes <= action.bytes; done += segments.bytes) {
    segments.at_origin.push_back(origin.footprint(done));
    segments.at_target.push_back(target.footprint(done));
  }
  return segments;
}

Type widest_integer(const rma::Segments& segments, std::size_t offset) {
  for (const std::size_t at : segments.at_target) offset |= at;
  return widest_integer(segments.bytes, offset);
}

}  // namespace

ReplayComms::ReplayComms(Comm& world, const Recording& recorded)
    : world_(world), definitions_(recorded.definitions) {
  // MPI_COMM_SELF is the first communicator that holds only this rank. The search skips the world,
  // which also fits in a job of one rank.
  const recording::Definitions::Members alone{static_cast<std::uint64_t>(world.rank())};
  const auto& all = definitions_.comms;
  create(world,
         static_cast<std::uint32_t>(std::find(all.begin() + 1, all.end(), alone) - all.begin()));
  for (const std::uint32_t number : recorded.made_in_advance) create(world, number);
}

Comm& ReplayComms::find(std::uint32_t number) {
  const auto found = made_.find(number);
  if (found == made_.end()) {
    throw RunError("rank {} uses a communicator that it has not made", world_.rank());
  }
  return *found->second;
}

std::vector<int> ReplayComms::members_in(const Comm& parent, std::uint32_t number) const {
  std::vector<int> members;
  if (number >= definitions_.comms.size()) return members;
  for (const std::uint64_t rank : definitions_.comms[number]) {
    members.push_back(parent.group().member(static_cast<int>(rank)));
  }
  if (std::ranges::count(members, parent.rank()) == 0) members.clear();
  return members;
}

void ReplayComms::create(Comm& parent, std::uint32_t number) {
  adopt(number, parent.create(members_in(parent, number)));
}

void ReplayComms::adopt(std::uint32_t number, std::unique_ptr<Comm> comm) {
  if (!comm || number == recording::none) return;
  if (const auto groups = definitions_.groups(number, world_.rank()); groups.is_inter()) {
    std::vector<int> own(groups.local.size());
    std::iota(own.begin(), own.end(), comm->group().member(static_cast<int>(groups.local.front())));
    local_groups_[number] = comm->create(own);
  }
  made_[number] = std::move(comm);
}

void ReplayComms::make(const Action& action) {
  Comm& parent = (*this)[action.comm];
  switch (static_cast<Action::Creation>(action.operation)) {
    case Action::Creation::split: {
      const std::vector<int> members = members_in(parent, action.made);
      const auto key = std::ranges::find(members, parent.rank()) - members.begin();
      adopt(action.made,
            parent.split(members.empty() ? -1 : members.front(), static_cast<int>(key)));
      break;
    }
    case Action::Creation::dup: adopt(action.made, parent.dup()); break;
    case Action::Creation::create: create(parent, action.made); break;
    case Action::Creation::create_group:
    case Action::Creation::intercomm:
      if (action.made != recording::none) find(action.made).message_barrier();
      break;
    case Action::Creation::idup: break;
  }
}

rma::Window& ReplayWindows::window(const Action& action) const {
  const auto found = open_.find(action.comm);
  if (found == open_.end()) throw RunError("a rank uses a window that it has not made");
  return *found->second;
}

void ReplayWindows::make(const Action& action, Comm& comm) {
  open_[action.made] = action.has(Action::library_memory)
                           ? rma::Window::allocate(comm, action.bytes, Content::timing_only)
                           : rma::Window::create(comm, buffers_.at(action.address, action.bytes));
}

void ReplayWindows::free(const Action& action) {
  window(action).free();
  open_.erase(action.comm);
}

void ReplayWindows::access(const Action& action) {
  const std::uint64_t owner = recorded_.definitions.comms[action.comm][action.peer];
  const auto part = recorded_.window_parts.find({action.comm, owner});
  if (part == recorded_.window_parts.end())
    throw RunError("a rank uses a window that its target lacks");
  const auto [bytes, unit] = part->second;
  const std::size_t offset = action.out_address * unit;
  const std::optional<rma::Segments> segments =
      segments_of(action, bytes - std::min(bytes, offset));
  rma::Operation operation{.target = {static_cast<int>(action.peer), offset},
                           .segments = segments ? &*segments : nullptr};

  using enum Action::Access;
  const auto access = static_cast<Action::Access>(action.operation);
  const Bytes own = buffers_.at(action.address, action.layout.footprint(action.bytes));
  if (access != get) operation.data = own;
  if (access != put && access != accumulate) operation.result = own;
  if (access == get) operation.kind = rma::Operation::Kind::get;
  if (access != put && access != get) {
    operation.kind = rma::Operation::Kind::accumulate;
    operation.update = access == compare_and_swap ? rma::Update::replace : rma::Update::sum;
    operation.type =
        segments ? widest_integer(*segments, offset) : widest_integer(action.bytes, offset);
  }
  window(action).issue(operation);
}

void ReplayWindows::synchronise(const Action& action, const Event& event) {
  using enum Action::Synchronisation;
  rma::Window& on = window(action);
  const std::vector<int> peers(event.peers.begin(), event.peers.end());
  const auto target =
      action.peer == recording::none ? std::nullopt : std::optional(static_cast<int>(action.peer));
  const rma::Lock kind = action.has(Action::exclusive) ? rma::Lock::exclusive : rma::Lock::shared;
  switch (static_cast<Action::Synchronisation>(action.operation)) {
    case fence: return on.fence();
    case lock: return target ? on.lock(*target, kind) : on.lock_all();
    case unlock: return target ? on.unlock(*target) : on.unlock_all();
    case flush: return on.flush(target);
    case flush_local: return on.flush_local(target);
    case post: return on.post(peers);
    case start: return on.start(peers);
    case complete: return on.complete();
    case wait: return on.wait();
  }
}

}  // namespace shmsim
