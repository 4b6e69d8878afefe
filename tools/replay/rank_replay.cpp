#include "shmsim/tools/replay/rank_replay.hpp"

#include <bit>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/tools/replay/look_ahead_reader.hpp"
#include "shmsim/tools/replay/mpi_objects.hpp"
#include "shmsim/tools/replay/nonblocking_collective.hpp"
#include "shmsim/tools/replay/recorded_call.hpp"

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
        comms_(world, state.recorded),
        windows_(state.recorded, buffers_) {
    // An application touches its memory first, which decides the NUMA node of each page.
    for (const std::uint64_t chunk : state.recorded.of_rank[rank_].chunks) {
      rewrite(endpoint_, buffers_.at(chunk * Recording::chunk_bytes, Recording::chunk_bytes));
    }
    world.message_barrier();
  }

  void run() {
    const Instant begin = endpoint_.transport().now();
    for (; events_.ahead(0) != nullptr; events_.advance()) {
      compute(at_speed(event().compute));
      call();
    }
    for (Request& request : detached_) endpoint_.wait(request);
    state_.slowest = std::max(state_.slowest, endpoint_.transport().now() - begin);
  }

 private:
  /// A message or a collective in progress.
  struct Pending {
    Request request;
    std::size_t bytes = 0;
    std::shared_ptr<Arrivals> arrivals;
    std::unique_ptr<NonblockingCollective> collective;
  };

  /// What is collected about the current call for its statistics.
  struct CallStatistics {
    std::size_t bytes = 0;
    Instant last_arrival;
    std::string algorithm;
  };

  const Event& event() const { return *events_.ahead(0); }
  Duration at_speed(Duration recorded) const { return scaled(recorded, 1 / state_.options.speed); }

  void compute(Duration duration) {
    const Instant begin = endpoint_.transport().now();
    if (event().compute >= shortest_work) {
      write_what_is_sent_next(in_nanoseconds(duration) * most_bytes_per_ns);
    }
    endpoint_.transport().compute(
        std::max(Duration{}, begin + duration - endpoint_.transport().now()));
    state_.compute_s += in_seconds(endpoint_.transport().now() - begin);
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
    current_ = {.last_arrival = entered};
    endpoint_.traffic = {};
    state_.in_mpi[rank_] = true;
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
    add_to_totals(entered);
  }

  void add_to_totals(Instant entered) {
    const std::size_t size = current_.bytes == 0 ? 0 : std::bit_ceil(current_.bytes);
    ReplayState::CallTotals& sum = state_.totals[{event().function, size}];
    ++sum.calls;
    sum.seconds += in_seconds(endpoint_.transport().now() - entered);
    sum.imbalance_s += in_seconds(current_.last_arrival - entered);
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
      case Kind::free_comm: return comms_.free(action.comm);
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
    if (action.kind == Kind::start_collective) pending = start_collective(action);
    current_.bytes = std::max(current_.bytes, pending.bytes);
  }

  void end(const Action& action) {
    auto entry = pending_.extract(action.request);
    if (!entry) throw RunError("rank {} ends a request that it has not begun", rank_);
    Pending& pending = entry.mapped();
    if (action.kind == Kind::end_receive) pending.bytes = action.bytes;
    if (action.has(Action::detached)) detach(pending);
    finish(std::move(pending));
  }

  void finish(Pending pending) {
    if (pending.collective) pending.collective->finish();
    endpoint_.wait(pending.request);
    current_.bytes = std::max(current_.bytes, pending.bytes);
    if (pending.arrivals) note_arrivals(*pending.arrivals);
  }

  void detach(Pending& pending) {
    while (!detached_.empty() && endpoint_.is_complete(detached_.front())) {
      endpoint_.wait(detached_.front());
      detached_.pop_front();
    }
    detached_.push_back(std::exchange(pending.request, {}));
    pending.arrivals.reset();
  }

  void note_arrivals(const Arrivals& arrivals) {
    current_.last_arrival =
        std::max(current_.last_arrival, arrivals.last_arrival(endpoint_.transport().now()));
  }

  // Messages.

  Pending arrive(Side side, const Action& action) {
    const std::uint64_t peer = state_.recorded.definitions.comms[action.comm].at(action.peer);
    return {.bytes = action.bytes,
            .arrivals = state_.arrival_times.of_message(side, rank_, peer, action.comm, action.tag,
                                                        endpoint_.transport().now())};
  }

  Match match_of(const Action& action) {
    const Group& group = comms_[action.comm].group();
    return {group.job_rank(static_cast<int>(action.peer)), static_cast<int>(action.tag),
            group.context()};
  }

  Pending start_send(const Action& action) {
    SendMode mode = action.kind == Kind::send ? SendMode::blocking : SendMode::nonblocking;
    if (action.has(Action::synchronous)) mode = SendMode::synchronous;
    if (action.has(Action::detached)) mode = SendMode::nonblocking;
    Pending pending = arrive(Side::sender, action);
    pending.request =
        endpoint_.start_send(buffers_.at(action.address, action.bytes), match_of(action), mode);
    if (action.has(Action::detached)) detach(pending);
    return pending;
  }

  Pending start_receive(const Action& action, const Action& matched) {
    Pending pending = arrive(Side::receiver, matched);
    pending.request = endpoint_.start_receive(buffers_.at(action.address, ReplayBuffers::max_bytes),
                                              match_of(matched));
    return pending;
  }

  // Collectives.

  Pending arrive_at_collective(const Action& action) {
    const int ranks = comms_[action.comm].size();
    return {.bytes = action.kind == Kind::make_comm ? 0 : collective_bytes(action, ranks),
            .arrivals = state_.arrival_times.of_collective(action.comm, ++collectives_[action.comm],
                                                           ranks, endpoint_.transport().now())};
  }

  void run_collective(const Action& action) {
    Comm& comm = comms_[action.comm];
    const RecordedCall recorded(action, event(), comm, buffers_);
    if (state_.options.explained) {
      current_.algorithm =
          comm.library().select(comm.shape_of(recorded.call())).ran().algorithm->name;
    }
    Pending pending = arrive_at_collective(action);
    comm.run(recorded.call());
    finish(std::move(pending));
  }

  Pending start_collective(const Action& action) {
    Pending pending = arrive_at_collective(action);
    pending.collective = std::make_unique<NonblockingCollective>(
        comms_[action.comm], state_.background_library, collectives_[action.comm],
        // This starts at once, so it reads `action` and the event while they are still valid.
        [&](Comm& comm) { comm.run(RecordedCall(action, event(), comm, buffers_).call()); });
    return pending;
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
  ReplayComms comms_;
  ReplayWindows windows_;
  // How many so far, by communicator.
  std::unordered_map<std::uint32_t, std::uint64_t> collectives_;
  std::unordered_map<std::uint64_t, Pending> pending_;
  std::deque<Request> detached_;
  CallStatistics current_;
};

}  // namespace

void replay_rank(Comm& world, ReplayState& state) {
  RankReplay(world, state).run();
}

}  // namespace shmsim
