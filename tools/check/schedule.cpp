#include "shmsim/tools/check/schedule.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/launch.hpp"
#include "shmsim/scenarios/benchmarks/payload.hpp"
#include "shmsim/tools/check/calls.hpp"
#include "shmsim/tools/check/message_tracker.hpp"

namespace shmsim {
namespace {

constexpr std::size_t most_details = 9;

/// The number of events after which a lack of progress is a livelock. It is far more than the
/// largest call would need to send all its bytes between all pairs of ranks, in pieces of a usual
/// size.
EventNumber livelock_events_for(const std::vector<CheckedCall>& calls, std::size_t ranks) {
  const std::size_t bytes = std::ranges::max_element(calls, {}, &CheckedCall::bytes)->bytes;
  return 200'000 + ranks * ranks * (1000 + bytes / 16);
}

/// Records the range of events that a rank's latest collective call covered.
class CallEvents final : public CallListener {
 public:
  CallEvents(const ExecutionChecker& checker, int rank) : checker_(checker), rank_(rank) {}

  void began(const Shape& /*shape*/, const Choice* /*asked*/) override {
    if (depth_++ == 0) entry_ = checker_.last_event(rank_);
  }
  void ended() override {
    --depth_;
    last_ = checker_.last_event(rank_);
  }

  EventNumber entry() const { return entry_; }
  /// The rank's last event in that call, or 0 if it had none.
  EventNumber last() const { return last_ > entry_ ? last_ : 0; }

 private:
  const ExecutionChecker& checker_;
  int rank_;
  int depth_ = 0;
  EventNumber entry_ = 0;
  EventNumber last_ = 0;
};

class CheckedJob {
 public:
  CheckedJob(const ResolvedCase& resolved, const std::vector<CheckedCall>& calls,
             std::uint64_t seed)
      : checker(resolved.asked.ranks, seed, livelock_events_for(calls, resolved.asked.ranks)),
        resolved_(resolved),
        calls_(calls),
        tracker_(resolved.asked.ranks),
        positions_(resolved.asked.ranks) {}

  std::optional<Fault> run() {
    const Machine& machine = *resolved_.machine;
    try {
      run_simulated(*resolved_.library, machine.topology(), machine.parameters(),
                    *resolved_.placement, [this](Comm& world) { return run_rank(world); },
                    {.observer = &checker});
    } catch (const Fault& fault) {
      return fault;
    } catch (const RunError&) {
      if (!deadlock_) throw;
      return deadlock_;
    }
    return std::nullopt;
  }

  /// The index of the call that a rank was in when the job ended.
  std::size_t position(int rank) const { return positions_[rank]; }

  ExecutionChecker checker;
  std::int64_t own_calls = 0;

 private:
  std::string run_rank(Comm& world) {
    const int rank = world.rank();
    TrackedEndpoint endpoint(world.endpoint(), tracker_, checker);
    CallEvents call_events(checker, rank);
    endpoint.listener = &call_events;
    try {
      Comm comm(endpoint, world.library());
      for (const CheckedCall& call : calls_) {
        positions_[rank] = &call - calls_.data();
        if (call.make(comm) && rank == 0) ++own_calls;
        endpoint.finished_a_call();
      }
    } catch (const Fault&) {
      throw;
    } catch (const Deadlocked& stalled) {
      stall(rank, stalled);
      throw;
    } catch (const WrongResult& wrong) {
      throw wrong_result(rank, wrong, call_events);
    } catch (const std::exception& error) {
      throw Fault(
          Fault::Kind::error, rank,
          {{error.what()}, {fmt::format("rank {} was last seen", rank), checker.last_event(rank)}});
    }
    return {};
  }

  /// Adds a stalled rank to the deadlock report. Only ranks in the earliest call are listed, since
  /// those in later calls merely wait for them.
  void stall(int rank, const Deadlocked& stalled) {
    if (deadlock_ && position(rank) > position(deadlock_->rank)) return;
    if (!deadlock_ || position(rank) < position(deadlock_->rank)) {
      deadlock_ = {Fault::Kind::deadlock, rank, {}};
    }
    deadlock_->details.push_back(
        {fmt::format("rank {} waits for {}", rank, stalled.waiting_for), checker.last_event(rank)});
  }

  Fault wrong_result(int rank, const WrongResult& wrong, const CallEvents& call_events) const {
    Fault fault(Fault::Kind::wrong_result, rank,
                {{fmt::format("on rank {}, {}", rank, wrong.finding)}});
    const sim::RaceDetector::Access writer =
        checker.memory().last_write(reinterpret_cast<std::uintptr_t>(wrong.byte));
    if (writer.event > call_events.entry()) {
      fault.details.push_back(
          {fmt::format("rank {} last wrote that byte", writer.rank), writer.event});
    } else if (call_events.last() > 0) {
      fault.details.push_back(
          {fmt::format("rank {} took its last step in the call", rank), call_events.last()});
    }
    return fault;
  }

  const ResolvedCase& resolved_;
  const std::vector<CheckedCall>& calls_;
  MessageTracker tracker_;
  std::vector<std::size_t> positions_;
  std::optional<Fault> deadlock_;
};

}  // namespace

ScheduleResult run_schedule(const ResolvedCase& resolved, const AllowedValues& allowed,
                            std::uint64_t seed) {
  const std::vector<CheckedCall> calls = draw_calls(resolved, allowed, seed);
  CheckedJob job(resolved, calls, seed);
  std::optional<Fault> fault = job.run();
  if (!fault) return {job.own_calls};

  const std::size_t unlisted =
      fault->details.size() - std::min(fault->details.size(), most_details);
  fault->details.resize(fault->details.size() - unlisted);
  CheckedJob again(resolved, calls, seed);
  for (const Fault::Detail& detail : fault->details) again.checker.want_stack(detail.event);
  again.run();

  const std::size_t position = job.position(fault->rank);
  std::string text = fmt::format("call {} on {} ranks: {}", position + 1, resolved.asked.ranks,
                                 calls[position].description);
  for (const auto& [detail, event] : fault->details) {
    text += "\n  " + detail;
    if (event > 0) text += ' ' + source_lines(again.checker.stack(event));
  }
  if (unlisted > 0) text += fmt::format("\n  and so do {} more ranks", unlisted);
  return {job.own_calls, std::string(name_of(fault->kind, Fault::kind_names)), text};
}

}  // namespace shmsim
