#include "shmsim/sim/observers/call_monitor.hpp"

#include "shmsim/base/errors.hpp"

namespace shmsim::sim {
namespace {

template <class Value>
Value& entry_for(CallLog::ByName<Value>& entries, std::string_view name) {
  const auto known = entries.find(name);
  return known != entries.end() ? known->second : entries[std::string(name)];
}

}  // namespace

Instant CallLog::first_entry() const {
  return std::ranges::min_element(histories, {}, &History::entry)->entry();
}

Instant CallLog::last_exit() const {
  return std::ranges::max_element(histories, {}, &History::exit)->exit();
}

CallMonitor::CallMonitor(int ranks) : ranks_(ranks) {
  call_log_.histories.resize(ranks);
}

void CallMonitor::enter(int rank, Instant now) {
  ranks_[rank].phase = Phase::inside;
  call_log_.histories[rank].enter(now);
  ++entered_;
}

void CallMonitor::leave(int rank, Instant now) {
  ranks_[rank].phase = Phase::after;
  call_log_.histories[rank].leave(now);
  ++left_;
}

CallMonitor::Phase CallMonitor::phase_of(int rank) const {
  return rank < std::ssize(ranks_) ? ranks_[rank].phase : Phase::before;
}

void CallMonitor::spent(int rank, Activity activity, Instant from, Instant until, Cause cause) {
  if (!is_under_way() || phase_of(rank) == Phase::before) return;
  History& history = call_log_.histories[rank];
  const std::size_t before = history.intervals();
  const Store awaited = std::exchange(ranks_[rank].awaited, {});
  if (activity == Activity::idle) {
    history.add_wait(until, cause);
  } else if (activity == Activity::queueing && awaited.visible > from &&
             awaited.cause.issued < until) {
    history.add_wait(std::min(awaited.visible, until), awaited.cause);
  }
  history.add(activity, until);
  intervals_ += history.intervals() - before;
  if (intervals_ > max_intervals) {
    throw RunError("the call is too long to record: over {} changes of activity", max_intervals);
  }
}

// A load that finds a pending store waits for it just as a spinning rank does, although the model
// charges that time as queueing for the line. Returns the length of that wait.
Duration CallMonitor::follow_stores(const LineEvent& event) {
  const std::uintptr_t line = event.address / line_bytes;
  if (event.writing) {
    last_stores_[line] = {{event.rank, event.at, event.at + event.queued}, event.done};
    return {};
  }
  const auto last = last_stores_.find(line);
  if (!event.missed || last == last_stores_.end()) return {};
  const Store& store = last->second;
  if (store.visible <= event.at || store.cause.rank == event.rank) return {};
  Store& awaited = ranks_[event.rank].awaited;
  if (store.visible > awaited.visible) awaited = store;
  return std::min(event.queued, store.visible - event.at);
}

void CallMonitor::accessed(const LineEvent& event) {
  if (!is_under_way() || event.rank >= std::ssize(ranks_)) return;
  LineEvent counted = event;
  counted.queued -= follow_stores(event);
  if (phase_of(event.rank) == Phase::inside) call_log_.lines.add(counted);
}

void CallMonitor::moved(int rank, Activity activity, std::size_t bytes) {
  if (phase_of(rank) == Phase::inside) call_log_.moved_bytes[activity] += bytes;
}

void CallMonitor::loaded(int rank, std::string_view resource, Duration busy) {
  if (phase_of(rank) == Phase::inside) entry_for(call_log_.busy, resource) += busy;
}

void CallMonitor::used_remote_pages(int rank, std::string_view region, double bytes,
                                    double from_memory) {
  if (phase_of(rank) != Phase::inside) return;
  RemoteUse& use = entry_for(call_log_.remote, region);
  use.bytes += bytes;
  use.from_memory += from_memory;
}

}  // namespace shmsim::sim
