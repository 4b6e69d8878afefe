#include "shmsim/tools/check/schedule.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/launch.hpp"
#include "shmsim/scenarios/benchmarks/payload.hpp"
#include "shmsim/tools/check/calls.hpp"
#include "shmsim/tools/check/ledger.hpp"

namespace shmsim {
namespace {

constexpr std::size_t most_clues = 9;

/// The number of events after which a lack of progress is a livelock. It is far more than the
/// largest call would need to send all its bytes between all pairs of ranks, in pieces of a usual
/// size.
EventNumber patience_for(const std::vector<CheckedCall>& calls, std::size_t ranks) {
  const std::size_t bytes = std::ranges::max_element(calls, {}, &CheckedCall::bytes)->bytes;
  return 200'000 + ranks * ranks * (1000 + bytes / 16);
}

/// Records the range of events that a rank's latest collective call covered.
class Stay final : public CallListener {
 public:
  Stay(const Inspector& inspector, int rank) : inspector_(inspector), rank_(rank) {}

  void began(const Shape& /*shape*/, const Choice* /*asked*/) override {
    if (depth_++ == 0) entry_ = inspector_.last_event(rank_);
  }
  void ended() override {
    --depth_;
    last_ = inspector_.last_event(rank_);
  }

  EventNumber entry() const { return entry_; }
  /// The rank's last event in that call, or 0 if it had none.
  EventNumber last() const { return last_ > entry_ ? last_ : 0; }

 private:
  const Inspector& inspector_;
  int rank_;
  int depth_ = 0;
  EventNumber entry_ = 0;
  EventNumber last_ = 0;
};

class Job {
 public:
  Job(const ResolvedCase& resolved, const std::vector<CheckedCall>& calls, std::uint64_t seed)
      : inspector(resolved.asked.ranks, seed, patience_for(calls, resolved.asked.ranks)),
        resolved_(resolved),
        calls_(calls),
        ledger_(resolved.asked.ranks),
        positions_(resolved.asked.ranks) {}

  std::optional<Fault> run() {
    const Machine& machine = *resolved_.machine;
    try {
      run_simulated(
          *resolved_.library, machine.topology(), machine.parameters(), *resolved_.placement,
          [this](Comm& world) { return live(world); }, &inspector);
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

  Inspector inspector;
  std::int64_t own_calls = 0;

 private:
  std::string live(Comm& world) {
    const int rank = world.rank();
    AuditedEndpoint endpoint(world.endpoint(), ledger_, inspector);
    Stay stay(inspector, rank);
    endpoint.listener = &stay;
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
      throw wrong_result(rank, wrong, stay);
    } catch (const std::exception& error) {
      throw Fault(Fault::Kind::error, rank,
                  {{error.what()},
                   {fmt::format("rank {} was last seen", rank), inspector.last_event(rank)}});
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
    deadlock_->clues.push_back({fmt::format("rank {} waits for {}", rank, stalled.waiting_for),
                                inspector.last_event(rank)});
  }

  Fault wrong_result(int rank, const WrongResult& wrong, const Stay& stay) const {
    Fault fault(Fault::Kind::wrong_result, rank,
                {{fmt::format("on rank {}, {}", rank, wrong.finding)}});
    const sim::RaceDetector::Access writer =
        inspector.memory().last_write(reinterpret_cast<std::uintptr_t>(wrong.byte));
    if (writer.event > stay.entry()) {
      fault.clues.push_back(
          {fmt::format("rank {} last wrote that byte", writer.rank), writer.event});
    } else if (stay.last() > 0) {
      fault.clues.push_back(
          {fmt::format("rank {} took its last step in the call", rank), stay.last()});
    }
    return fault;
  }

  const ResolvedCase& resolved_;
  const std::vector<CheckedCall>& calls_;
  Ledger ledger_;
  std::vector<std::size_t> positions_;
  std::optional<Fault> deadlock_;
};

}  // namespace

ScheduleResult run_schedule(const ResolvedCase& resolved, const Draws& draws, std::uint64_t seed) {
  const std::vector<CheckedCall> calls = draw_calls(resolved, draws, seed);
  Job job(resolved, calls, seed);
  std::optional<Fault> fault = job.run();
  if (!fault) return {job.own_calls};

  const std::size_t unlisted = fault->clues.size() - std::min(fault->clues.size(), most_clues);
  fault->clues.resize(fault->clues.size() - unlisted);
  Job again(resolved, calls, seed);
  for (const Fault::Clue& clue : fault->clues) again.inspector.want_stack(clue.event);
  again.run();

  const std::size_t position = job.position(fault->rank);
  std::string text = fmt::format("call {} on {} ranks: {}", position + 1, resolved.asked.ranks,
                                 calls[position].description);
  for (const auto& [clue, event] : fault->clues) {
    text += "\n  " + clue;
    if (event > 0) text += ' ' + source_lines(again.inspector.stack(event));
  }
  if (unlisted > 0) text += fmt::format("\n  and so do {} more ranks", unlisted);
  return {job.own_calls, std::string(name_of(fault->kind, Fault::kind_names)), text};
}

}  // namespace shmsim
