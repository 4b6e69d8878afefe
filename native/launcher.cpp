#include "shmsim/native/launcher.hpp"

#include <algorithm>
#include <cstring>
#include <ctime>
#include <set>

#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "shmsim/native/cma.hpp"
#include "shmsim/native/cpus.hpp"
#include "shmsim/native/deadlock_detector.hpp"
#include "shmsim/native/system.hpp"

namespace shmsim::native {
namespace {

/// Measures the share of wall-clock time since construction for which this process has been
/// running.
class CpuShare {
 public:
  double value() const {
    const std::chrono::duration<double> elapsed = Clock::now() - start_;
    return static_cast<double>(std::clock() - used_) / CLOCKS_PER_SEC / elapsed.count();
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::clock_t used_ = std::clock();
  Clock::time_point start_ = Clock::now();
};

/// Shared memory that the forked ranks inherit, and use to bootstrap their transports.
class Bootstrap {
 public:
  struct Entry {
    std::array<std::byte, line_bytes> contribution;
    int pin_error;
    int cma_refusal;
    bool lost_core;
  };

  explicit Bootstrap(std::size_t ranks)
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
    std::ranges::copy(own, entries_[rank].contribution.begin());
    pthread_barrier_wait(barrier_);
    auto next = all.begin();
    for (const Entry& entry : entries_)
      next = std::copy_n(entry.contribution.begin(), own.size(), next);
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

bool is_oversubscribed(std::span<const Affinity> affinities) {
  std::set<unsigned> taken;
  for (const Affinity& affinity : affinities) taken.insert(affinity.os_index);
  return taken.size() < affinities.size();
}

std::vector<Affinity> round_robin_affinities(int ranks) {
  const Cpus& cpus = Cpus::of_host();
  std::vector<Affinity> affinities;
  for (int rank = 0; rank < ranks; ++rank) {
    const int thread = rank % static_cast<int>(cpus.threads().size());
    affinities.push_back(
        {{.thread = thread, .core = thread % cpus.cores()}, cpus.threads()[thread]});
  }
  return affinities;
}

LaunchResult launch(std::span<const Affinity> affinities, const Body& body) {
  const int ranks = static_cast<int>(affinities.size());
  const Cpus& cpus = Cpus::of_host();
  const Bootstrap bootstrap(affinities.size());
  DeadlockDetector deadlock_detector(ranks);
  const pid_t launcher = getpid();
  probe_seccomp();

  LaunchResult result{.oversubscribed = is_oversubscribed(affinities)};
  result.reports = run_processes(ranks, [&](int rank) {
    // Pin first, so that every page that the rank touches is placed on its own NUMA node.
    bootstrap[rank].pin_error = cpus.pin(affinities[rank].os_index);
    // Tell Yama to let the launcher's descendants attach. Without Yama the call fails, and is not
    // needed.
    prctl(PR_SET_PTRACER, static_cast<unsigned long>(launcher));
    Transport transport(
        {.rank = rank,
         .size = ranks,
         .location = affinities[rank].location,
         .oversubscribed = result.oversubscribed || bootstrap[rank].pin_error != 0,
         .allgather = [&](ConstBytes own, Bytes all) { bootstrap.allgather(rank, own, all); },
         .idle = [&](bool is_new_wait) { deadlock_detector.still_waits(rank, is_new_wait); }});
    bootstrap[rank].cma_refusal = transport.cma_refusal();
    const CpuShare cpu_share;
    std::string report = body(transport);
    bootstrap[rank].lost_core =
        !transport.is_oversubscribed() && cpu_share.value() < least_cpu_share;
    deadlock_detector.has_ended(rank);
    return report;
  });

  result.cma_refusal = explain_cma_refusal(bootstrap[0].cma_refusal);
  for (int rank = 0; rank < ranks; ++rank) result.host_was_busy |= bootstrap[rank].lost_core;
  for (int rank = 0; rank < ranks && result.pin_failure.empty(); ++rank) {
    if (bootstrap[rank].pin_error == 0) continue;
    result.pin_failure =
        fmt::format("rank {} could not be pinned to CPU {}: {}", rank, affinities[rank].os_index,
                    std::strerror(bootstrap[rank].pin_error));
  }
  return result;
}

}  // namespace shmsim::native
