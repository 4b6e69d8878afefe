#include "shmsim/trace/recording/otf2/scorep_calls.hpp"

#include <cmath>
#include <utility>

#include "shmsim/base/errors.hpp"

namespace shmsim::recording {
namespace {

template <Action::Kind kind>
constexpr auto of_volume = [](OTF2_CollectiveOp operation, OTF2_CommRef comm, std::uint32_t root,
                              std::uint64_t sent, std::uint64_t received,
                              std::uint64_t request = 0) {
  Action action = of_message<kind>(root, comm, 0, sent, request);
  action.out_bytes = received;
  action.operation = operation;
  return action;
};

/// The start of a receive or of a collective, and the end of a send, name only their request.
bool names_comm(Action::Kind kind) {
  using enum Action::Kind;
  return kind != start_receive && kind != start_collective && kind != end_send && kind != cancel;
}

}  // namespace

ScorepCalls::ScorepCalls(const std::filesystem::path& directory, const Definitions& definitions,
                         int rank)
    : trace_(*definitions.scorep),
      rank_(rank),
      records_(directory, definitions.ranks[rank], subscribe, this) {}

void ScorepCalls::subscribe(OTF2_EvtReaderCallbacks* to) {
  OTF2_EvtReaderCallbacks_SetEnterCallback(
      to, [](auto, auto tick, auto, void* self, auto*, auto region) {
        at(self).enter(tick, region);
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_EvtReaderCallbacks_SetLeaveCallback(
      to, [](auto, auto tick, auto, void* self, auto*, auto region) {
        return at(self).leave(tick, region) ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
      });
  subscribe_to_messages<ScorepCalls>(to);
  OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(
      to, adding_to<ScorepCalls, of_volume<Action::Kind::collective>>);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(
      to, adding_to<ScorepCalls, of_volume<Action::Kind::end_collective>>);
  subscribe_to_pauses(to);
}

// The time in which Score-P writes its buffer, or does not record, is left out.
void ScorepCalls::subscribe_to_pauses(OTF2_EvtReaderCallbacks* to) {
  OTF2_EvtReaderCallbacks_SetBufferFlushCallback(
      to, [](auto, auto tick, auto, void* self, auto*, auto end) {
        ScorepCalls& calls = at(self);
        if (calls.depth_ == 0) calls.resumed_ += calls.time_of(end) - calls.time_of(tick);
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(
      to, [](auto, auto tick, auto, void* self, auto*, auto mode) {
        ScorepCalls& calls = at(self);
        const Nanoseconds since = std::exchange(calls.paused_at_, calls.time_of(tick));
        if (mode == OTF2_MEASUREMENT_ON) calls.resumed_ += calls.paused_at_ - since;
        return OTF2_CALLBACK_SUCCESS;
      });
}

Nanoseconds ScorepCalls::time_of(OTF2_TimeStamp tick) const {
  const auto ticks = static_cast<std::int64_t>(tick - trace_.first_tick);
  return Nanoseconds(std::llround(static_cast<double>(ticks) * trace_.ns_per_tick));
}

void ScorepCalls::add(void* self, const OTF2_AttributeList* /*attributes*/, const Action& action) {
  if (at(self).depth_ > 0) return at(self).actions_.push_back(action);
  at(self).has_stray_event_ = true;
}

void ScorepCalls::enter(OTF2_TimeStamp tick, OTF2_RegionRef region) {
  const auto found = trace_.functions.find(region);
  if (found == trace_.functions.end() || depth_++ > 0) return;
  function_ = &found->second;
  entered_ = time_of(tick);
  actions_.clear();
}

bool ScorepCalls::leave(OTF2_TimeStamp tick, OTF2_RegionRef region) {
  if (depth_ == 0 || !trace_.functions.contains(region)) return false;
  left_ = time_of(tick);
  return --depth_ == 0;
}

bool ScorepCalls::read(Event& event) {
  while (!finalized_) {
    const bool has_call = records_.read();
    if (has_stray_event_) {
      throw InputError(
          "rank {} has MPI events outside any MPI region. Trace without SCOREP_ENABLE_UNWINDING, "
          "and "
          "with the default SCOREP_MPI_ENABLE_GROUPS",
          rank_);
    }
    if (!has_call) break;
    if (end_call(event)) return true;
  }
  return false;
}

/// Returns whether the call is an event of its own.
bool ScorepCalls::end_call(Event& event) {
  using enum ScorepTrace::Role;
  const ScorepTrace::Role role = function_->role;
  event.clear();
  event.function = function_->number;
  if (role == init) {
    entered_ = left_;
  } else if (role == finalize) {
    left_ = entered_;
    finalized_ = true;
    detach_open_sends(event);
  } else {
    if (actions_.empty() && (role == local || !begun_)) return false;
    for (const Action& action : actions_) renumber(action, event.actions);
  }
  event.unrecorded = actions_.empty() && role == communicates;
  return time_call(event, actions_.empty() && role == waits);
}

// As in a recording, probes and failed tests become part of the call that follows them.
bool ScorepCalls::time_call(Event& event, bool only_waits) {
  if (!std::exchange(begun_, true)) resumed_ = entered_;
  const Nanoseconds gap = std::max(entered_ - std::exchange(resumed_, left_), Nanoseconds{});
  (polling_ && gap <= longest_idle_gap ? waited_ : computed_) += gap;
  polling_ = only_waits;
  if (only_waits) {
    waited_ += left_ - entered_;
    return false;
  }
  event.compute = std::exchange(computed_, {});
  event.entered = entered_ - std::exchange(waited_, {});
  event.left = left_;
  return true;
}

void ScorepCalls::renumber(Action action, std::vector<Action>& actions) {
  using enum Action::Kind;
  if (names_comm(action.kind)) {
    const auto found = trace_.comms.find(action.comm);
    if (found == trace_.comms.end()) records_.refuse();
    action.comm = found->second == ScorepTrace::self ? 1 + rank_ : found->second;
  }
  if (action.kind == send || action.kind == start_send) action.flags = function_->send_flags;
  switch (action.kind) {
    case send:
    case receive: break;
    case collective:
      if (action.operation == OTF2_COLLECTIVE_OP_CREATE_HANDLE) {
        action = {.kind = make_comm,
                  .comm = action.comm,
                  .operation = static_cast<std::uint64_t>(function_->creation)};
      }
      action.request = ++requests_;
      break;
    case start_send:
    case start_receive:
    case start_collective:
      open_[action.request] = {++requests_, action.kind};
      action.request = requests_;
      break;
    default:
      if (!end_request(action)) return;
  }
  actions.push_back(action);
}

/// Returns false if the request began while Score-P was not recording.
bool ScorepCalls::end_request(Action& action) {
  const auto entry = open_.extract(action.request);
  if (entry) action.request = entry.mapped().request;
  return !entry.empty();
}

// A send whose request was freed has no end in the trace.
void ScorepCalls::detach_open_sends(Event& event) {
  for (const auto& [id, open] : open_) {
    if (open.kind != Action::Kind::start_send) continue;
    event.actions.push_back(
        {.kind = Action::Kind::end_send, .request = open.request, .flags = Action::detached});
  }
}

}  // namespace shmsim::recording
