#include "shmsim/native/launcher.hpp"

#include <algorithm>
#include <cstring>
#include <ctime>
#include <set>

#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "shmsim/native/cpus.hpp"
#include "shmsim/native/seccomp.hpp"
#include "shmsim/native/system.hpp"
#include "shmsim/native/vigil.hpp"

namespace shmsim::native {
namespace {

constexpr double least_presence = 0.9;

/// Measures the share of wall-clock time since construction for which this process has been
/// running.
class Presence {
 public:
  double share() const {
    const std::chrono::duration<double> elapsed = Clock::now() - start_;
    return static_cast<double>(std::clock() - used_) / CLOCKS_PER_SEC / elapsed.count();
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::clock_t used_ = std::clock();
  Clock::time_point start_ = Clock::now();
};

/// Shared memory that the forked ranks inherit, and use to bootstrap their transports.
class Lobby {
 public:
  struct Entry {
    std::array<std::byte, line_bytes> offer;
    int pin_error;
    int cma_refusal;
    bool lost_core;
  };

  explicit Lobby(std::size_t ranks)
      : memory_(sizeof(pthread_barrier_t) + ranks * sizeof(Entry)),
        barrier_(reinterpret_cast<pthread_barrier_t*>(memory_.data())),
        entries_(reinterpret_cast<Entry*>(barrier_ + 1), ranks) {
    pthread_barrierattr_t between_processes;
    pthread_barrierattr_init(&between_processes);
    pthread_barrierattr_setpshared(&between_processes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(barrier_, &between_processes, static_cast<unsigned>(ranks));
    pthread_barrierattr_destroy(&between_processes);
  }

  Entry& operator[](int rank) const { return entries_[rank]; }

  void allgather(int rank, ConstBytes own, Bytes all) const {
    if (own.size() > line_bytes) throw RunError("ranks can exchange {} bytes at once", line_bytes);
    std::ranges::copy(own, entries_[rank].offer.begin());
    pthread_barrier_wait(barrier_);
    auto next = all.begin();
    for (const Entry& entry : entries_) next = std::copy_n(entry.offer.begin(), own.size(), next);
    pthread_barrier_wait(barrier_);
  }

 private:
  InheritedMemory memory_;
  // Never destroyed, because `pthread_barrier_destroy` would wait for ranks that were killed inside
  // the barrier.
  pthread_barrier_t* barrier_;
  std::span<Entry> entries_;
};

}  // namespace

bool is_oversubscribed(std::span<const Seat> seats) {
  std::set<unsigned> taken;
  for (const Seat& seat : seats) taken.insert(seat.os_index);
  return taken.size() < seats.size();
}

std::vector<Seat> any_seats(int ranks) {
  const Cpus& cpus = Cpus::of_host();
  std::vector<Seat> seats;
  for (int rank = 0; rank < ranks; ++rank) {
    const int thread = rank % static_cast<int>(cpus.threads().size());
    seats.push_back({{.thread = thread, .core = thread % cpus.cores()}, cpus.threads()[thread]});
  }
  return seats;
}

Outcome launch(std::span<const Seat> seats, const Body& body) {
  const int ranks = static_cast<int>(seats.size());
  const Cpus& cpus = Cpus::of_host();
  const Lobby lobby(seats.size());
  Vigil vigil(ranks);
  const pid_t launcher = getpid();
  rehearse_cma();

  Outcome outcome{.oversubscribed = is_oversubscribed(seats)};
  outcome.reports = run_processes(ranks, [&](int rank) {
    // Pin first, so that every page that the rank touches is placed on its own NUMA node.
    lobby[rank].pin_error = cpus.pin(seats[rank].os_index);
    // Tell Yama to let the launcher's descendants attach. Without Yama the call fails, and is not
    // needed.
    prctl(PR_SET_PTRACER, static_cast<unsigned long>(launcher));
    Transport transport(
        {.rank = rank,
         .size = ranks,
         .location = seats[rank].location,
         .crowded = outcome.oversubscribed || lobby[rank].pin_error != 0,
         .allgather = [&](ConstBytes own, Bytes all) { lobby.allgather(rank, own, all); },
         .idle = [&](bool is_new_wait) { vigil.still_waits(rank, is_new_wait); }});
    lobby[rank].cma_refusal = transport.cma_refusal();
    const Presence presence;
    std::string report = body(transport);
    lobby[rank].lost_core = !transport.is_crowded() && presence.share() < least_presence;
    vigil.has_ended(rank);
    return report;
  });

  outcome.cma_refusal = explain_cma_refusal(lobby[0].cma_refusal);
  for (int rank = 0; rank < ranks; ++rank) outcome.host_was_busy |= lobby[rank].lost_core;
  for (int rank = 0; rank < ranks && outcome.pin_failure.empty(); ++rank) {
    if (lobby[rank].pin_error == 0) continue;
    outcome.pin_failure = fmt::format("rank {} could not be pinned to CPU {}: {}", rank,
                                      seats[rank].os_index, std::strerror(lobby[rank].pin_error));
  }
  return outcome;
}

}  // namespace shmsim::native
