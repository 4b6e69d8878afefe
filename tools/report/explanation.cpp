#include "shmsim/tools/report/explanation.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include <fmt/core.h>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"

namespace shmsim {
namespace {

using sim::Activity;

/// Finds the call whose time is nearest to the mean of all calls. A call's time is summed over the
/// timed ranks.
class TypicalCall {
 public:
  TypicalCall(const Benchmark& benchmark, int ranks)
      : benchmark_(benchmark),
        first_candidate_(benchmark.iterations.value_or(0) - candidates),
        entries_(ranks) {}

  void entering(Comm& comm) { entries_[comm.rank()] = comm.transport().now(); }

  void leaving(Comm& comm, int call) {
    if (!keeps_time(benchmark_, comm.rank(), comm.size())) return;
    const double time = in_nanoseconds(comm.transport().now() - entries_[comm.rank()]);
    total_ += time;
    if (call >= first_candidate_) times_[call] += time;
  }

  void discard(int calls) {
    for (int call = 0; call < calls; ++call) total_ -= times_.extract(call).mapped();
    discarded_ = calls;
  }
  int discarded() const { return discarded_; }

  /// On a tie it returns the latest call, which is the most likely to be in the steady state.
  int find(int calls) const {
    const auto deviation = [&](const auto& timed) {
      return std::pair(std::abs(timed.second - total_ / calls), -timed.first);
    };
    return std::ranges::min_element(times_, {}, deviation)->first;
  }

 private:
  static constexpr int candidates = 1000;

  const Benchmark& benchmark_;
  int first_candidate_;
  std::vector<Instant> entries_;
  double total_ = 0;
  int discarded_ = 0;
  std::map<int, double> times_;
};

class StepLog final : public CallListener {
 public:
  void listen_to(Comm& comm) {
    comm_ = &comm;
    comm.endpoint().listener = this;
  }

  void began(const Shape& shape, const Choice* asked) override {
    steps.push_back({static_cast<int>(open_.size()), shape, comm_->library().select(shape, asked),
                     comm_->transport().now()});
    open_.push_back(steps.size() - 1);
  }

  void ended() override {
    steps[open_.back()].until = comm_->transport().now();
    open_.pop_back();
  }

  std::vector<Step> steps;

 private:
  Comm* comm_ = nullptr;
  std::vector<std::size_t> open_;
};

/// Records one call in full, and the times of all.
class CallRecorder final : public CallObserver {
 public:
  CallRecorder(const Benchmark& benchmark, int ranks, int call)
      : typical(benchmark, ranks), monitor(ranks), logs(ranks), call_(call) {}

  sim::Observer* observer() override { return &monitor; }

  void entering(Comm& comm, int call) override {
    typical.entering(comm);
    if (call != call_) return;
    monitor.enter(comm.rank(), comm.transport().now());
    logs[comm.rank()].listen_to(comm);
  }

  void leaving(Comm& comm, int call) override {
    typical.leaving(comm, call);
    if (call != call_) return;
    Endpoint& endpoint = comm.endpoint();
    monitor.leave(comm.rank(), endpoint.transport().now());
    endpoint.listener = nullptr;
    if (endpoint.traffic.messages == 0) return;
    traffic.add(endpoint.traffic.largest_bytes, endpoint.traffic.largest_protocol);
    traffic.messages += endpoint.traffic.messages - 1;
  }

  void discard(int calls) override { typical.discard(calls); }

  TypicalCall typical;
  sim::CallMonitor monitor;
  std::vector<StepLog> logs;
  Traffic traffic;

 private:
  int call_;
};

void account_for_time(Explanation& explanation, const sim::CallLog& call_log) {
  const std::vector<sim::History>& histories = call_log.histories;
  const Case& asked = explanation.result.resolved.asked;
  std::vector<int> timed_ranks;
  for (int rank = 0; rank < std::ssize(histories); ++rank) {
    if (keeps_time(asked.benchmark, rank, asked.ranks)) timed_ranks.push_back(rank);
  }
  const int last =
      std::ranges::max(timed_ranks, {}, [&](int rank) { return histories[rank].exit(); });
  const sim::CriticalPath& path = explanation.path = sim::critical_path(histories, last);

  Duration early_entry{};
  Duration early_exit{};
  for (const int rank : timed_ranks) {
    early_entry += path.begin() - histories[rank].entry();
    early_exit += path.end() - histories[rank].exit();
  }
  explanation.early_entry_us =
      in_microseconds(early_entry) / static_cast<double>(timed_ranks.size());
  explanation.early_exit_us = in_microseconds(early_exit) / static_cast<double>(timed_ranks.size());

  explanation.first_entry = call_log.first_entry();
  explanation.span = call_log.last_exit() - explanation.first_entry;
  for (const sim::History& history : histories) {
    explanation.ranks.push_back({history.entry() - explanation.first_entry});
    history.tally(history.entry(), history.exit(), explanation.ranks.back().inside);
  }
  for (const sim::Leg& leg : path.legs) explanation.ranks[leg.rank].on_path += leg.until - leg.from;
}

template <class Item, class Size>
void keep_largest(std::vector<Item>& items, Size size) {
  std::ranges::sort(items, {}, [&](const Item& item) {
    return std::pair(-size(item), std::string_view(item.name));
  });
  items.resize(std::min(items.size(), Explanation::most_listed));
}

void find_contention(Explanation& explanation, const sim::CallLog& call_log) {
  for (const auto& [name, busy] : call_log.busy) explanation.resources.push_back({name, busy});
  explanation.busiest = explanation.resources;
  keep_largest(explanation.busiest, [](const Resource& resource) { return resource.busy; });
  for (const auto& [region, use] : call_log.remote) {
    explanation.remote.push_back({region, use});
    explanation.all_remote.bytes += use.bytes;
    explanation.all_remote.from_memory += use.from_memory;
  }
  keep_largest(explanation.remote, [](const RemotePages& pages) { return pages.use.bytes; });
  explanation.contended = call_log.lines.contended(Explanation::most_listed);
  explanation.falsely_shared = call_log.lines.falsely_shared(Explanation::most_listed);
}

std::vector<sim::Track> tracks_of(const ResolvedCase& resolved, const sim::CallLog& call_log,
                                  const std::vector<StepLog>& logs) {
  std::vector<sim::Track> tracks;
  for (int rank = 0; rank < std::ssize(logs); ++rank) {
    const sim::History& history = call_log.histories[rank];
    std::vector<sim::Span> spans{
        {std::string(resolved.asked.benchmark.op->name()), history.entry(), history.exit()}};
    for (const Step& step : logs[rank].steps) {
      spans.push_back({fmt::format("{} by {}", name_of(step.shape.collective, collective_names),
                                   step.selection.ran().text()),
                       step.from, step.until});
    }
    const Location& at = (*resolved.placement)[rank];
    const std::string of_node = resolved.network ? fmt::format(" of node {}", at.node) : "";
    tracks.push_back(
        {fmt::format("rank {} on core {}{}", rank, at.core, of_node), std::move(spans)});
  }
  return tracks;
}

}  // namespace

Terms Explanation::terms() const {
  Terms terms = blank_terms;
  // The critical path records a message between nodes as a store, with a queueing time and a line
  // transfer. Those times are moved to the terms for the cards and the network. Idle time on the
  // path also goes to the network, since a rank is idle there only while its card fetches data.
  sim::Breakdown parts = path.parts;
  Duration in_cards{};
  Duration on_wires = parts[Activity::idle];
  const Placement& placement = *result.resolved.placement;
  for (std::size_t leg = 1; leg < path.legs.size(); ++leg) {
    const sim::Leg& sender = path.legs[leg - 1];
    if (placement[sender.rank].node == placement[path.legs[leg].rank].node) continue;
    in_cards += sender.served - sender.until;
    on_wires += path.legs[leg].from - sender.served;
  }
  parts[Activity::queueing] -= in_cards;
  parts[Activity::line] -= on_wires - parts[Activity::idle];

  for (std::size_t activity = 0; activity < activity_terms; ++activity) {
    terms[activity].us = in_microseconds(parts.parts[activity]) / operations;
  }
  terms[cards_term].us = in_microseconds(in_cards) / operations;
  terms[network_term].us = in_microseconds(on_wires) / operations;
  terms[path_terms].us = (early_entry_us - early_exit_us) / operations;
  const double this_call_us = in_microseconds(path.length()) + early_entry_us - early_exit_us;
  terms.back().us = result.measurement->latency_us - this_call_us / operations;
  return terms;
}

std::array<int, level_names.size() + 1> Explanation::hand_overs() const {
  const Placement& placement = *result.resolved.placement;
  std::array<int, level_names.size() + 1> counts{};
  for (std::size_t leg = 1; leg < path.legs.size(); ++leg) {
    const Location& from = placement[path.legs[leg - 1].rank];
    const Location& to = placement[path.legs[leg].rank];
    ++(from.node != to.node ? counts.back() : counts[static_cast<std::size_t>(distance(from, to))]);
  }
  return counts;
}

bool Explanation::extrapolated() const {
  return std::ranges::any_of(steps, [](const Step& step) { return step.selection.extrapolated; });
}

std::size_t Explanation::moved(Activity activity) const {
  return moved_bytes.contains(activity) ? moved_bytes.at(activity) : 0;
}

double Explanation::utilisation(const Resource& resource) const {
  return in_nanoseconds(resource.busy) / in_nanoseconds(span);
}

std::optional<int> copies_of(Protocol protocol) {
  if (protocol == Protocol::shared) return std::nullopt;
  if (protocol == Protocol::rdma) return 0;
  return protocol == Protocol::cma || protocol == Protocol::xpmem ? 1 : 2;
}

Explanation explain(const ResolvedCase& resolved, const OnRecorded& on_recorded) {
  const Benchmark& benchmark = resolved.asked.benchmark;
  const int ranks = active_ranks(benchmark, resolved.asked.ranks);
  // The costliest cases make only one call, so recording the first saves them a second simulation.
  std::optional<CallRecorder> recorder(std::in_place, benchmark, ranks, 0);
  Explanation explanation{{resolved, measure(resolved, &*recorder)}};
  const int chosen = recorder->typical.find(explanation.result.measurement->iterations);
  explanation.call = chosen - recorder->typical.discarded();
  explanation.operations = operations_per_call(benchmark, resolved.asked.ranks);

  if (chosen > 0) measure(resolved, &recorder.emplace(benchmark, ranks, chosen));
  CallRecorder& call = *recorder;
  const sim::CallLog& call_log = call.monitor.call_log();
  const auto longest =
      std::ranges::max_element(call.logs, {}, [](const StepLog& log) { return log.steps.size(); });
  explanation.steps_rank = static_cast<int>(longest - call.logs.begin());
  explanation.steps = longest->steps;
  explanation.traffic = call.traffic;
  explanation.moved_bytes = call_log.moved_bytes;
  account_for_time(explanation, call_log);
  find_contention(explanation, call_log);
  if (on_recorded)
    on_recorded(call_log, explanation.path, tracks_of(resolved, call_log, call.logs));
  return explanation;
}

}  // namespace shmsim
