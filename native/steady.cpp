#include "shmsim/native/steady.hpp"

#include <map>
#include <new>

#include "shmsim/algorithms/access.hpp"
#include "shmsim/base/statistics.hpp"
#include "shmsim/native/bounce.hpp"
#include "shmsim/native/system.hpp"

namespace shmsim::native {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t trial_jobs = 9;
constexpr int least_attempts = 3;
constexpr std::chrono::milliseconds patience{200};

/// Measures the latency between ranks 0 and 1 before and after a job's body. The results are in
/// memory that the ranks share with the launcher.
class Witness {
 public:
  Witness() : memory_(sizeof(State)), state_(*new(memory_.data()) State) {}

  /// Collective. Every rank returns what rank 0 has measured.
  double look(Transport& transport) {
    const std::uint64_t looks = looks_++;
    if (transport.rank() < 2) {
      const double ns = state_.bounce.one_way_ns(transport.rank());
      if (transport.rank() == 0) {
        state_.ns[looks] = ns;
        Transport::store(&state_.looks, looks + 1, release);
      }
    }
    wait_for_count(transport, &state_.looks, looks + 1);
    return state_.ns[looks];
  }

  double before_ns() const { return state_.ns[0]; }
  double after_ns() const { return state_.ns[1]; }

 private:
  struct State {
    Bounce bounce;
    Word looks{};
    std::array<double, 2> ns{};
  };

  InheritedMemory memory_;
  State& state_;
  std::uint64_t looks_ = 0;
};

}  // namespace

double usual_bounce_ns(std::span<const Seat> seats) {
  static std::map<std::pair<unsigned, unsigned>, double> known;
  const auto [entry, is_new] = known.try_emplace({seats[0].os_index, seats[1].os_index});
  if (!is_new) return entry->second;
  std::vector<double> times(trial_jobs);
  for (double& ns : times) {
    Witness witness;
    launch(seats.first(2), [&](Transport& transport) {
      if (!transport.is_crowded()) witness.look(transport);
      return std::string();
    });
    ns = witness.before_ns();
  }
  return entry->second = median(times);
}

Outcome launch_steadily(std::span<const Seat> seats, const Body& body) {
  if (seats.size() < 2 || is_oversubscribed(seats)) return launch(seats, body);
  const double usual_ns = usual_bounce_ns(seats);
  const Clock::time_point deadline = Clock::now() + patience;
  for (int attempt = 1;; ++attempt) {
    const bool is_last = attempt >= least_attempts && Clock::now() > deadline;
    Witness witness;
    Outcome outcome = launch(seats, [&](Transport& transport) {
      if (transport.is_crowded()) return body(transport);
      if (!Bounce::is_alike(witness.look(transport), usual_ns) && !is_last) return std::string();
      std::string report = body(transport);
      witness.look(transport);
      return report;
    });
    outcome.cores_moved =
        outcome.pin_failure.empty() && !(Bounce::is_alike(witness.before_ns(), usual_ns) &&
                                         Bounce::is_alike(witness.after_ns(), usual_ns));
    if (is_last || !(outcome.cores_moved || outcome.host_was_busy)) return outcome;
  }
}

}  // namespace shmsim::native
