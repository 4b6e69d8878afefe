#include "shmsim/tools/replay/rank_replay.hpp"

#include <bit>
#include <deque>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/nonblocking/nonblocking_collective.hpp"
#include "shmsim/tools/replay/look_ahead_reader.hpp"
#include "shmsim/tools/replay/mpi_objects.hpp"
#include "shmsim/tools/replay/recorded_call.hpp"
#include "shmsim/tools/replay/tags.hpp"

namespace shmsim {
namespace {

using Kind = Action::Kind;
using Side = ArrivalTimes::Side;

// A recording holds no loads or stores. If a rank computes before it sends, the replay assumes that
// it wrote the send buffers, as far as the compute time allows.
constexpr Duration shortest_work = std::chrono::microseconds(1);
constexpr double most_bytes_per_ns = 64;
constexpr std::size_t most_calls_prepared = 64;

bool sends_data(const Action& action) {
  return action.address != 0 &&
         (action.kind == Kind::send || action.kind == Kind::start_send ||
          action.kind == Kind::collective || action.kind == Kind::start_collective);
}

class RankReplay {
 public:
  RankReplay(Comm& world, ReplayState& state)
      : state_(state),
        endpoint_(world.endpoint()),
        rank_(world.rank()),
        events_(state.recorded, rank_),
        buffers_(endpoint_),
        pipeline_(world),
        comms_(world, state.recorded),
        windows_(state.recorded, buffers_),
        computation_(endpoint_.transport(), state.recorded.of_rank[rank_].memory_traffic,
                     state.cores[rank_], state.options, state.compute) {
    // An application touches its memory first, which decides the NUMA node of each page.
    for (const std::uint64_t chunk : state.recorded.of_rank[rank_].chunks) {
      rewrite(endpoint_, buffers_.at(chunk * Recording::chunk_bytes, Recording::chunk_bytes));
    }
    world.message_barrier();
  }

  void run() {
    const Instant begin = endpoint_.transport().now();
    state_.has_started[rank_] = true;
    for (; events_.ahead(0) != nullptr; events_.advance()) {
      compute(at_speed(event().compute));
      call();
    }
    for (Pending& pending : detached_) complete(pending);
    state_.slowest = std::max(state_.slowest, endpoint_.transport().now() - begin);
  }

 private:
  /// A message or a collective in progress.
  struct Pending {
    Request request;
    std::size_t bytes = 0;
    // These two are set only for a receive.
    std::uint32_t comm = recording::none;
    Bytes buffer;

    std::shared_ptr<Arrivals> arrivals;
    std::unique_ptr<SpreadBuffer> spread;
    Request notice;  // See `PackingPipeline`.
    std::unique_ptr<NonblockingCollective> collective;
  };

  /// What is collected about the current call for its statistics.
  struct CallStatistics {
    std::size_t bytes = 0;
    Instant entered;
    Instant last_arrival;
    std::string algorithm;
  };

  const Event& event() const { return *events_.ahead(0); }
  Duration at_speed(Duration recorded) const { return scaled(recorded, 1 / state_.options.speed); }

  void compute(Duration duration) {
    computation_.begin(event());
    if (event().compute >= shortest_work) {
      write_what_is_sent_next(in_nanoseconds(duration) * most_bytes_per_ns);
    }
    computation_.complete();
  }

  void write_what_is_sent_next(double bytes_left) {
    for (std::size_t steps = 0; steps < most_calls_prepared; ++steps) {
      const Event* next = events_.ahead(steps);
      if (next == nullptr || (steps > 0 && next->compute >= shortest_work)) return;
      for (const Action& action : next->actions) {
        if (!sends_data(action)) continue;
        bytes_left -= static_cast<double>(action.bytes);
        if (bytes_left < 0) return;
        rewrite(endpoint_, buffers_.at(action.address, action.bytes));
      }
    }
  }

  void call() {
    const Instant entered = endpoint_.transport().now();
    current_ = {.entered = entered, .last_arrival = entered};
    endpoint_.traffic = {};
    state_.in_mpi[rank_] = true;
    computation_.call(event());
    endpoint_.transport().compute(at_speed(event().busy));
    const std::vector<Action>& actions = event().actions;
    if (actions.size() == 2 && actions.back().kind == Kind::receive) {
      Pending receiving = start_receive(actions.back(), actions.back());
      perform(actions.front());
      finish(std::move(receiving));
    } else {
      for (const Action& action : actions) perform(action);
    }
    state_.in_mpi[rank_] = false;
    add_to_totals();
  }

  void add_to_totals() {
    const std::size_t size = current_.bytes == 0 ? 0 : std::bit_ceil(current_.bytes);
    ReplayState::CallTotals& sum = state_.totals[{event().function, size}];
    ++sum.calls;
    state_.messages += endpoint_.traffic.messages;
    sum.seconds += in_seconds(endpoint_.transport().now() - current_.entered);
    sum.imbalance_s += in_seconds(current_.last_arrival - current_.entered);
    sum.recorded_s += in_seconds(event().left - event().entered);
    if (!state_.options.explained) return;
    if (!current_.algorithm.empty()) {
      sum.ran.insert(current_.algorithm);
    } else if (endpoint_.traffic.messages > 0) {
      sum.ran.emplace(name_of(endpoint_.traffic.largest_protocol, protocol_names));
    }
  }

  void perform(const Action& action) {
    switch (action.kind) {
      case Kind::send: return finish(start_send(action));
      case Kind::receive: return finish(start_receive(action, action));
      case Kind::collective: return run_collective(action);
      case Kind::start_send:
      case Kind::start_receive:
      case Kind::start_collective: return start(action);
      case Kind::end_send:
      case Kind::end_receive:
      case Kind::end_collective: return end(action);
      case Kind::cancel: return;
      case Kind::make_comm: return make_comm(action);
      case Kind::free_comm: return free_comm(action.comm);
      case Kind::make_window: return windows_.make(action, comms_[action.comm]);
      case Kind::free_window: return windows_.free(action);
      case Kind::access: current_.bytes = action.bytes; return windows_.access(action);
      case Kind::synchronise: return windows_.synchronise(action, event());
    }
  }

  // Requests.

  void start(const Action& action) {
    const Action* matched = events_.as_matched(action);
    if (matched == nullptr) return;
    Pending& pending = pending_[action.request];
    if (action.kind == Kind::start_send) pending = start_send(action);
    if (action.kind == Kind::start_receive) pending = start_receive(action, *matched);
    if (action.kind == Kind::start_collective) pending = start_collective(*matched);
    current_.bytes = std::max(current_.bytes, pending.bytes);
  }

  void end(const Action& action) {
    auto entry = pending_.extract(action.request);
    if (!entry) throw RunError("rank {} ends a request that it has not begun", rank_);
    Pending& pending = entry.mapped();
    if (action.has(Action::detached)) detach(pending);
    finish(std::move(pending));
  }

  void complete(Pending& pending) {
    if (pending.collective) pending.collective->finish();
    const Status status = endpoint_.wait(pending.request);
    if (pending.comm != recording::none) end_receive(pending, status);
    if (pending.spread) endpoint_.wait(pending.notice);
  }

  void finish(Pending pending) {
    complete(pending);
    current_.bytes = std::max(current_.bytes, pending.bytes);
    if (pending.arrivals) note_arrivals(*pending.arrivals);
  }

  void detach(Pending& pending) {
    while (!detached_.empty() && endpoint_.is_complete(detached_.front().request)) {
      complete(detached_.front());
      detached_.pop_front();
    }
    detached_.push_back(std::exchange(pending, {.bytes = pending.bytes}));
  }

  void note_arrivals(const Arrivals& arrivals) {
    current_.last_arrival =
        std::max(current_.last_arrival, arrivals.last_arrival(endpoint_.transport().now()));
  }

  // Messages.

  Match match_of(const Action& action) {
    const auto peers = state_.recorded.definitions.groups(action.comm, rank_).remote;
    Match match{any_source, any_tag, comms_[action.comm].group().context()};
    if (action.peer != recording::none) match.peer = static_cast<int>(peers[action.peer]);
    if (action.tag != recording::none) match.tag = static_cast<int>(action.tag);
    if (action.has(Action::neighbourhood))
      match.tag = internal_tag(TagRange::neighbourhood, action.tag);
    return match;
  }

  std::shared_ptr<Arrivals> arrive(Side side, std::uint32_t comm, int peer, int tag) {
    return state_.arrival_times.of_message(side, rank_, peer, comm, tag, current_.entered);
  }

  std::unique_ptr<SpreadBuffer> spread_buffer(const Action& action) {
    if (action.layout.is_contiguous()) return nullptr;
    return std::make_unique<SpreadBuffer>(comms_[recording::world], buffers_, action.address,
                                          action.bytes, action.layout);
  }

  Pending start_send(const Action& action) {
    SendMode mode = action.kind == Kind::send ? SendMode::blocking : SendMode::nonblocking;
    if (action.has(Action::synchronous)) mode = SendMode::synchronous;
    if (action.has(Action::detached)) mode = SendMode::nonblocking;
    const Match to = match_of(action);
    Pending pending{.bytes = action.bytes,
                    .arrivals = arrive(Side::sender, action.comm, to.peer, to.tag),
                    .spread = spread_buffer(action)};
    if (pending.spread) {
      pack_and_send(pending, to, mode);
    } else {
      pending.request = endpoint_.start_send(buffers_.at(action.address, action.bytes), to, mode);
    }
    if (action.has(Action::detached)) detach(pending);
    return pending;
  }

  void pack_and_send(Pending& pending, Match to, SendMode mode) {
    SpreadBuffer& data = *pending.spread;
    const Bytes cells = pending.arrivals->cells = pipeline_.cells_for(to.peer, data.bytes());
    if (cells.empty()) {
      data.pack(data.packed());
      pending.request = endpoint_.start_send(data.packed(), to, mode);
    } else {
      std::tie(pending.request, pending.notice) = pipeline_.send(data, cells, to, mode);
    }
  }

  Pending start_receive(const Action& action, const Action& matched) {
    const Match from = match_of(matched);
    Pending pending{.bytes = matched.bytes, .comm = matched.comm, .spread = spread_buffer(action)};
    if (from.peer != any_source && from.tag != any_tag) {
      pending.arrivals = arrive(Side::receiver, matched.comm, from.peer, from.tag);
    }
    // In a trace from Score-P, only the end of a receive has an address.
    const std::uint64_t address = action.address != 0 ? action.address : matched.address;
    pending.buffer =
        pending.spread ? pending.spread->packed() : buffers_.at(address, ReplayBuffers::max_bytes);
    pending.request = endpoint_.start_receive(pending.buffer, from);
    return pending;
  }

  void end_receive(Pending& pending, const Status& status) {
    if (!pending.arrivals) {
      pending.arrivals = arrive(Side::receiver, pending.comm, status.source, status.tag);
    }
    const Bytes cells = pending.arrivals->cells;
    const ConstBytes data = cells.empty() ? pending.buffer.first(status.bytes) : cells;
    pending.bytes = data.size();
    if (pending.spread) pending.spread->unpack(data);
    if (cells.empty()) return;
    if (!pending.spread) endpoint_.transport().copy(pending.buffer.data(), cells);
    pipeline_.end_receive(status.source, cells.size());
  }

  // Collectives.

  Pending arrive_at_collective(const Action& action) {
    const ArrivalTimes::Series series{action.comm, action.tag};
    const auto peers = state_.recorded.definitions.groups(action.comm, rank_).remote;
    return {.bytes = action.kind == Kind::make_comm
                         ? 0
                         : collective_bytes(action, static_cast<int>(peers.size())),
            .arrivals = state_.arrival_times.of_collective(
                series, ++collectives_[series], comms_[action.comm].size(), current_.entered)};
  }

  void run(RecordedCall&& recorded) {
    if (state_.options.explained) current_.algorithm = recorded.algorithm();
    recorded.run();
  }

  void run_collective(const Action& action) {
    Pending pending = arrive_at_collective(action);
    run({action, event(), comms_[action.comm], comms_.local_group(action.comm), buffers_});
    finish(std::move(pending));
  }

  Pending start_collective(const Action& action) {
    Pending pending = arrive_at_collective(action);
    const int tag = action.tag != 0
                        ? internal_tag(TagRange::persistent, action.tag)
                        : internal_tag(TagRange::nonblocking, collectives_[{action.comm, 0}]);
    // This starts at once, so it reads `action` and the event while they are still valid.
    const auto work = [&](Comm& comm) {
      std::optional<Comm> local;
      if (const Comm* own = comms_.local_group(action.comm)) {
        local.emplace(comm.endpoint(), comm.library(), own->group());
      }
      run({action, event(), comm, local ? &*local : nullptr, buffers_, state_.schedules});
    };
    pending.collective = std::make_unique<NonblockingCollective>(comms_[action.comm], tag, work);
    pending.collective->start();
    return pending;
  }

  void free_comm(std::uint32_t comm) {
    if (comm == recording::world) return;
    comms_.free(comm);
    collectives_.erase(collectives_.lower_bound({comm, 0}),
                       collectives_.lower_bound({comm + 1, 0}));
  }

  void make_comm(const Action& action) {
    const bool all_take_part =
        static_cast<Action::Creation>(action.operation) < Action::Creation::create_group;
    Pending pending = all_take_part ? arrive_at_collective(action) : Pending{};
    comms_.make(action);
    finish(std::move(pending));
  }

  ReplayState& state_;
  Endpoint& endpoint_;
  int rank_;
  LookAheadReader events_;
  ReplayBuffers buffers_;
  PackingPipeline pipeline_;
  ReplayComms comms_;
  ReplayWindows windows_;
  ComputeReplay computation_;
  std::map<ArrivalTimes::Series, std::uint64_t> collectives_;  // How many so far.
  std::unordered_map<std::uint64_t, Pending> pending_;
  std::deque<Pending> detached_;
  CallStatistics current_;
};

}  // namespace

void replay_rank(Comm& world, ReplayState& state) {
  RankReplay(world, state).run();
}

}  // namespace shmsim
