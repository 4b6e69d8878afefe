#include "shmsim/tools/replay/player.hpp"

#include <bit>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/tools/replay/communicators.hpp"
#include "shmsim/tools/replay/recorded_call.hpp"
#include "shmsim/tools/replay/script.hpp"
#include "shmsim/tools/replay/strand.hpp"
#include "shmsim/tools/replay/windows.hpp"

namespace shmsim {
namespace {

using Kind = Act::Kind;
using Side = Meetings::Side;

// A recording holds no loads or stores. If a rank computes before it sends, the replay assumes that
// it wrote the send buffers, as far as the compute time allows.
constexpr Duration shortest_work = std::chrono::microseconds(1);
constexpr double most_bytes_per_ns = 64;
constexpr std::size_t most_calls_prepared = 64;

bool sends_data(const Act& act) {
  return act.address != 0 && (act.kind == Kind::send || act.kind == Kind::start_send ||
                              act.kind == Kind::collective || act.kind == Kind::start_collective);
}

class Player {
 public:
  Player(Comm& world, Stage& stage)
      : stage_(stage),
        endpoint_(world.endpoint()),
        rank_(world.rank()),
        script_(stage.recorded, rank_),
        buffers_(endpoint_),
        comms_(world, stage.recorded),
        windows_(stage.recorded, buffers_) {
    // An application touches its memory first, which decides the NUMA node of each page.
    for (const std::uint64_t chunk : stage.recorded.of_rank[rank_].chunks) {
      rewrite(endpoint_, buffers_.at(chunk * Recording::chunk_bytes, Recording::chunk_bytes));
    }
    world.message_barrier();
  }

  void run() {
    const Instant begin = endpoint_.transport().now();
    for (; script_.ahead(0) != nullptr; script_.advance()) {
      compute(at_speed(event().compute));
      call();
    }
    for (Request& request : detached_) endpoint_.wait(request);
    stage_.slowest = std::max(stage_.slowest, endpoint_.transport().now() - begin);
  }

 private:
  /// A message or a collective in progress.
  struct Pending {
    Request request;
    std::size_t bytes = 0;
    std::shared_ptr<Meeting> meeting;
    std::unique_ptr<Strand> strand;
  };

  /// What is collected about the current call for its statistics.
  struct Findings {
    std::size_t bytes = 0;
    Instant last_arrival;
    std::string algorithm;
  };

  const Event& event() const { return *script_.ahead(0); }
  Duration at_speed(Duration recorded) const { return scaled(recorded, 1 / stage_.options.speed); }

  void compute(Duration duration) {
    const Instant begin = endpoint_.transport().now();
    if (event().compute >= shortest_work) {
      write_what_is_sent_next(in_nanoseconds(duration) * most_bytes_per_ns);
    }
    endpoint_.transport().compute(
        std::max(Duration{}, begin + duration - endpoint_.transport().now()));
    stage_.compute_s += in_seconds(endpoint_.transport().now() - begin);
  }

  void write_what_is_sent_next(double bytes_left) {
    for (std::size_t steps = 0; steps < most_calls_prepared; ++steps) {
      const Event* next = script_.ahead(steps);
      if (next == nullptr || (steps > 0 && next->compute >= shortest_work)) return;
      for (const Act& act : next->acts) {
        if (!sends_data(act)) continue;
        bytes_left -= static_cast<double>(act.bytes);
        if (bytes_left < 0) return;
        rewrite(endpoint_, buffers_.at(act.address, act.bytes));
      }
    }
  }

  void call() {
    const Instant entered = endpoint_.transport().now();
    found_ = {.last_arrival = entered};
    endpoint_.traffic = {};
    stage_.in_mpi[rank_] = true;
    endpoint_.transport().compute(at_speed(event().busy));
    const std::vector<Act>& acts = event().acts;
    if (acts.size() == 2 && acts.back().kind == Kind::receive) {
      Pending receiving = start_receive(acts.back(), acts.back());
      perform(acts.front());
      finish(std::move(receiving));
    } else {
      for (const Act& act : acts) perform(act);
    }
    stage_.in_mpi[rank_] = false;
    tally(entered);
  }

  void tally(Instant entered) {
    const std::size_t size = found_.bytes == 0 ? 0 : std::bit_ceil(found_.bytes);
    Stage::Tally& sum = stage_.tallies[{event().function, size}];
    ++sum.calls;
    sum.seconds += in_seconds(endpoint_.transport().now() - entered);
    sum.imbalance_s += in_seconds(found_.last_arrival - entered);
    sum.recorded_s += in_seconds(event().left - event().entered);
    if (!stage_.options.explained) return;
    if (!found_.algorithm.empty()) {
      sum.ran.insert(found_.algorithm);
    } else if (endpoint_.traffic.messages > 0) {
      sum.ran.emplace(name_of(endpoint_.traffic.largest_protocol, protocol_names));
    }
  }

  void perform(const Act& act) {
    switch (act.kind) {
      case Kind::send: return finish(start_send(act));
      case Kind::receive: return finish(start_receive(act, act));
      case Kind::collective: return run_collective(act);
      case Kind::start_send:
      case Kind::start_receive:
      case Kind::start_collective: return start(act);
      case Kind::end_send:
      case Kind::end_receive:
      case Kind::end_collective: return end(act);
      case Kind::cancel: return;
      case Kind::make_comm: return make_comm(act);
      case Kind::free_comm: return comms_.free(act.comm);
      case Kind::make_window: return windows_.make(act, comms_[act.comm]);
      case Kind::free_window: return windows_.free(act);
      case Kind::access: found_.bytes = act.bytes; return windows_.access(act);
      case Kind::synchronise: return windows_.synchronise(act, event());
    }
  }

  // Requests.

  void start(const Act& act) {
    const Act* matched = script_.as_matched(act);
    if (matched == nullptr) return;
    Pending& pending = pending_[act.request];
    if (act.kind == Kind::start_send) pending = start_send(act);
    if (act.kind == Kind::start_receive) pending = start_receive(act, *matched);
    if (act.kind == Kind::start_collective) pending = start_collective(act);
    found_.bytes = std::max(found_.bytes, pending.bytes);
  }

  void end(const Act& act) {
    auto entry = pending_.extract(act.request);
    if (!entry) throw RunError("rank {} ends a request that it has not begun", rank_);
    Pending& pending = entry.mapped();
    if (act.kind == Kind::end_receive) pending.bytes = act.bytes;
    if (act.has(Act::detached)) detach(pending);
    finish(std::move(pending));
  }

  void finish(Pending pending) {
    if (pending.strand) pending.strand->finish();
    endpoint_.wait(pending.request);
    found_.bytes = std::max(found_.bytes, pending.bytes);
    if (pending.meeting) note_arrivals(*pending.meeting);
  }

  void detach(Pending& pending) {
    while (!detached_.empty() && endpoint_.is_complete(detached_.front())) {
      endpoint_.wait(detached_.front());
      detached_.pop_front();
    }
    detached_.push_back(std::exchange(pending.request, {}));
    pending.meeting.reset();
  }

  void note_arrivals(const Meeting& meeting) {
    found_.last_arrival =
        std::max(found_.last_arrival, meeting.last_arrival(endpoint_.transport().now()));
  }

  // Messages.

  Pending meet(Side side, const Act& act) {
    const std::uint64_t peer = stage_.recorded.definitions.comms[act.comm].at(act.peer);
    return {.bytes = act.bytes,
            .meeting = stage_.meetings.of_message(side, rank_, peer, act.comm, act.tag,
                                                  endpoint_.transport().now())};
  }

  Match match_of(const Act& act) {
    const Group& group = comms_[act.comm].group();
    return {group.job_rank(static_cast<int>(act.peer)), static_cast<int>(act.tag), group.context()};
  }

  Pending start_send(const Act& act) {
    SendMode mode = act.kind == Kind::send ? SendMode::blocking : SendMode::nonblocking;
    if (act.has(Act::synchronous)) mode = SendMode::synchronous;
    if (act.has(Act::detached)) mode = SendMode::nonblocking;
    Pending pending = meet(Side::sender, act);
    pending.request =
        endpoint_.start_send(buffers_.at(act.address, act.bytes), match_of(act), mode);
    if (act.has(Act::detached)) detach(pending);
    return pending;
  }

  Pending start_receive(const Act& act, const Act& matched) {
    Pending pending = meet(Side::receiver, matched);
    pending.request = endpoint_.start_receive(buffers_.at(act.address, ReplayBuffers::max_bytes),
                                              match_of(matched));
    return pending;
  }

  // Collectives.

  Pending meet_all(const Act& act) {
    const int ranks = comms_[act.comm].size();
    return {.bytes = act.kind == Kind::make_comm ? 0 : collective_bytes(act, ranks),
            .meeting = stage_.meetings.of_collective(act.comm, ++collectives_[act.comm], ranks,
                                                     endpoint_.transport().now())};
  }

  void run_collective(const Act& act) {
    Comm& comm = comms_[act.comm];
    const RecordedCall recorded(act, event(), comm, buffers_);
    if (stage_.options.explained) {
      found_.algorithm =
          comm.library().select(comm.shape_of(recorded.call())).ran().algorithm->name;
    }
    Pending pending = meet_all(act);
    comm.run(recorded.call());
    finish(std::move(pending));
  }

  Pending start_collective(const Act& act) {
    Pending pending = meet_all(act);
    pending.strand = std::make_unique<Strand>(
        comms_[act.comm], stage_.background_library, collectives_[act.comm],
        // This starts at once, so it reads `act` and the event while they are still valid.
        [&](Comm& comm) { comm.run(RecordedCall(act, event(), comm, buffers_).call()); });
    return pending;
  }

  void make_comm(const Act& act) {
    const bool all_take_part = static_cast<Act::Making>(act.operation) < Act::Making::among_members;
    Pending pending = all_take_part ? meet_all(act) : Pending{};
    comms_.make(act);
    finish(std::move(pending));
  }

  Stage& stage_;
  Endpoint& endpoint_;
  int rank_;
  Script script_;
  ReplayBuffers buffers_;
  ReplayComms comms_;
  ReplayWindows windows_;
  // How many so far, by communicator.
  std::unordered_map<std::uint32_t, std::uint64_t> collectives_;
  std::unordered_map<std::uint64_t, Pending> pending_;
  std::deque<Request> detached_;
  Findings found_;
};

}  // namespace

void play(Comm& world, Stage& stage) {
  Player(world, stage).run();
}

}  // namespace shmsim
