#include "shmsim/tools/replay/windows.hpp"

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

rma::Window& ReplayWindows::window(const Act& act) const {
  const auto found = open_.find(act.comm);
  if (found == open_.end()) throw RunError("a rank uses a window that it has not made");
  return *found->second;
}

void ReplayWindows::make(const Act& act, Comm& comm) {
  open_[act.made] = act.has(Act::library_memory)
                        ? rma::Window::allocate(comm, act.bytes, Content::timing_only)
                        : rma::Window::create(comm, buffers_.at(act.address, act.bytes));
}

void ReplayWindows::free(const Act& act) {
  window(act).free();
  open_.erase(act.comm);
}

void ReplayWindows::access(const Act& act) {
  const std::uint64_t owner = recorded_.definitions.comms[act.comm][act.peer];
  const rma::Target target{static_cast<int>(act.peer),
                           act.out_address * recorded_.window_units.at({act.comm, owner})};
  const Bytes own = buffers_.at(act.address, act.bytes);
  const Type type = widest_integer(act.bytes, target.offset);
  switch (static_cast<Act::Access>(act.operation)) {
    case Act::Access::put: return window(act).put(own, target);
    case Act::Access::get: return window(act).get(own, target);
    case Act::Access::accumulate:
      return window(act).accumulate(own, target, type, rma::Update::sum);
    case Act::Access::fetch_and_op:
      return window(act).get_accumulate(own, own, target, type, rma::Update::sum);
    case Act::Access::compare_and_swap:
      return window(act).get_accumulate(own, own, target, type, rma::Update::replace);
  }
}

void ReplayWindows::synchronise(const Act& act, const Event& event) {
  using enum Act::Synchronisation;
  rma::Window& on = window(act);
  const std::vector<int> peers(event.peers.begin(), event.peers.end());
  const auto target =
      act.peer == recording::none ? std::nullopt : std::optional(static_cast<int>(act.peer));
  const rma::Lock kind = act.has(Act::exclusive) ? rma::Lock::exclusive : rma::Lock::shared;
  switch (static_cast<Act::Synchronisation>(act.operation)) {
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
