#include "shmsim/tools/replay/mpi_objects.hpp"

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
  if (auto comm = parent.create(members_in(parent, number))) made_[number] = std::move(comm);
}

void ReplayComms::make(const Action& action) {
  Comm& parent = (*this)[action.comm];
  switch (static_cast<Action::Creation>(action.operation)) {
    case Action::Creation::split: {
      const std::vector<int> members = members_in(parent, action.made);
      const auto key = std::ranges::find(members, parent.rank()) - members.begin();
      auto comm = parent.split(members.empty() ? -1 : members.front(), static_cast<int>(key));
      if (comm) made_[action.made] = std::move(comm);
      break;
    }
    case Action::Creation::dup: made_[action.made] = parent.dup(); break;
    case Action::Creation::create: create(parent, action.made); break;
    case Action::Creation::create_group:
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
  const rma::Target target{static_cast<int>(action.peer),
                           action.out_address * recorded_.window_units.at({action.comm, owner})};
  const Bytes own = buffers_.at(action.address, action.bytes);
  const Type type = widest_integer(action.bytes, target.offset);
  switch (static_cast<Action::Access>(action.operation)) {
    case Action::Access::put: return window(action).put(own, target);
    case Action::Access::get: return window(action).get(own, target);
    case Action::Access::accumulate:
      return window(action).accumulate(own, target, type, rma::Update::sum);
    case Action::Access::fetch_and_op:
      return window(action).get_accumulate(own, own, target, type, rma::Update::sum);
    case Action::Access::compare_and_swap:
      return window(action).get_accumulate(own, own, target, type, rma::Update::replace);
  }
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
