// Native speed: two pinned ranks, against whichever real MPI is faster at each point.
#include <array>
#include <chrono>
#include <map>

#include <fmt/core.h>

#include "command.hpp"
#include "comparisons.hpp"
#include "ratios.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine.hpp"
#include "shmsim/models/placement.hpp"
#include "shmsim/native/bounce.hpp"
#include "shmsim/native/copy.hpp"
#include "shmsim/native/steady.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "shmsim/scenarios/jobs.hpp"
#include "shmsim/scenarios/measure.hpp"

namespace shmsim::bench {
namespace {

using Sizes = std::vector<std::size_t>;

constexpr std::array ops{Op::pingpong,  Op::barrier,   Op::bcast,   Op::reduce,
                         Op::allreduce, Op::allgather, Op::alltoall};
constexpr std::array<std::string_view, 3> sides{"shmsim", "Open MPI", "MPICH"};
constexpr std::array<std::string_view, 2> quantities{"latency_us", "max_us"};
constexpr std::array<std::size_t, 6> round_sizes{8, 512, 4 * kib, 32 * kib, 256 * kib, mib};
/// Reported apart: no threshold should be tuned on these.
constexpr std::array<std::size_t, 4> odd_sizes{100, 3000, 50'000, 700'000};
/// For each round that is wanted, to find one in which the host does not move its cores.
constexpr int attempts_for_a_round = 4;

/// One operation at several sizes, which a real MPI runs in one job since it is slow to start.
struct Series {
  Op op;
  Buffers buffers;
  Sizes sizes;
};

struct Run {
  std::array<double, quantities.size()> times;
  bool cores_moved;  ///< From where they usually are.
};

using Runs = std::map<std::size_t, Run>;  // By size.
using Round = std::array<Run, sides.size()>;
using Scores = std::array<Ratios, quantities.size()>;

bool is_fair(const Round& round) {
  return std::ranges::count(round, round.front().cores_moved, &Run::cores_moved) ==
         std::ssize(round);
}

int iterations_at(std::size_t bytes) {
  return static_cast<int>(std::clamp<std::size_t>(32 * mib / (bytes + 1), 100, 10'000));
}

/// By one core, between two buffers that it uses again and again.
double time_one_copy_us(std::size_t bytes) {
  using Clock = std::chrono::steady_clock;
  const Bytes buffers = native::Transport::allocate(2 * bytes + 1, Content::real);
  std::ranges::fill(buffers, std::byte{1});
  const int copies = iterations_at(bytes);
  const Clock::time_point start = Clock::now();
  for (int left = copies; left > 0; --left) {
    native::copy_plain(buffers.data() + bytes, buffers.first(bytes));
    std::atomic_signal_fence(seq_cst);
  }
  const Duration elapsed = Clock::now() - start;
  native::Transport::deallocate(buffers);
  return in_microseconds(elapsed) / copies;
}

class Race {
 public:
  explicit Race(const Options& options) : options_(options) {}

  void run(Buffers buffers) {
    fmt::print("\nNative, 2 ranks, --buffers {}, against the better of Open MPI and MPICH\n",
               name_of(buffers, buffers_names));
    fmt::print("The limit is one line's {:.0f} ns between the cores, or one copy if longer.\n",
               bounce_ns_);
    fmt::print("{:10} {:>6}{} {:8}{} {:8} max_us / limit\n", "op", "bytes",
               Ratios::heading("our latency_us"), "", Ratios::heading("our max_us"), "");
    Sizes sizes(round_sizes.begin(), round_sizes.end());
    sizes.insert(sizes.end(), odd_sizes.begin(), odd_sizes.end());
    Scores round_scores;
    Scores odd_scores;
    moved_ = unfair_ = 0;
    for (const Op op : ops) {
      if (!options_.includes(name_of(op, op_names))) continue;
      const Series series{op, buffers, op == Op::barrier ? Sizes{0} : sizes};
      const auto rounds = run_rounds(series);
      for (const std::size_t bytes : series.sizes) {
        const bool is_odd = std::ranges::count(odd_sizes, bytes) > 0;
        report(op, bytes, rounds.at(bytes), is_odd ? odd_scores : round_scores);
      }
    }
    for (std::size_t quantity = 0; quantity < quantities.size(); ++quantity) {
      round_scores[quantity].print_summary(fmt::format("{}, powers of two:", quantities[quantity]));
      odd_scores[quantity].print_summary(fmt::format("{}, other sizes:", quantities[quantity]));
    }
    fmt::print(
        "The host had moved its cores for all sides in {} of the points' rounds, and for only some "
        "in {}.\n",
        moved_, unfair_);
  }

 private:
  /// Repeats the sizes whose sides did not all meet the same conditions.
  std::map<std::size_t, std::vector<Round>> run_rounds(Series series) {
    std::map<std::size_t, std::vector<Round>> rounds;
    for (int spare = (attempts_for_a_round - 1) * options_.rounds; !series.sizes.empty(); --spare) {
      const Runs open_mpi =
          run_peer({OPENMPI_RUN, "--allow-run-as-root", "-np", "2", "--bind-to", "core", "--mca",
                    "pml", "ob1", "--mca", "btl", "self,vader", OPENMPI_PEER},
                   series);
      const Runs ours = run_ours(series);
      const Runs mpich = run_peer(
          {MPICH_RUN, "-np", "2", "-bind-to", "core", "-genv", "UCX_TLS", "self,sm", MPICH_PEER},
          series);
      for (const std::size_t bytes : series.sizes) {
        const Round round{ours.at(bytes), open_mpi.at(bytes), mpich.at(bytes)};
        if (!is_fair(round) && spare > 0) continue;
        rounds[bytes].push_back(round);
        if (!is_fair(round)) {
          ++unfair_;
        } else if (round.front().cores_moved) {
          ++moved_;
        }
      }
      std::erase_if(series.sizes,
                    [&](auto bytes) { return std::ssize(rounds[bytes]) == options_.rounds; });
    }
    return rounds;
  }

  Runs run_ours(const Series& series) const {
    Runs runs;
    for (const std::size_t bytes : series.sizes) {
      const Benchmark benchmark{.op = series.op,
                                .bytes = bytes,
                                .buffers = series.buffers,
                                .iterations = iterations_at(bytes)};
      const Measurement found = measure_native(benchmark, library_, host_.topology(), placement_);
      runs[bytes] = {{found.latency_us, found.max_us}, found.cores_moved};
    }
    return runs;
  }

  Runs run_peer(Command command, const Series& series) const {
    command.emplace_back(name_of(series.op, op_names));
    command.emplace_back(name_of(series.buffers, buffers_names));
    for (const std::size_t bytes : series.sizes) {
      const int iterations = iterations_at(bytes);
      command.push_back(fmt::format("{}:{}:{}", bytes, iterations / 4, iterations));
    }
    Runs runs;
    for (const Row& row : bench::run(command).rows) {
      const auto number = [&](std::string_view column) {
        return parse_number(row.at(std::string(column)));
      };
      const bool stayed = native::Bounce::is_alike(number("bounce_before_ns"), bounce_ns_) &&
                          native::Bounce::is_alike(number("bounce_after_ns"), bounce_ns_);
      runs[static_cast<std::size_t>(number("bytes"))] = {
          {number(quantities[0]), number(quantities[1])}, !stayed};
    }
    return runs;
  }

  void report(Op op, std::size_t bytes, const std::vector<Round>& rounds, Scores& scores) const {
    const std::string name = fmt::format("{} of {}", name_of(op, op_names), format_size(bytes));
    fmt::print("{:10} {:>6}", name_of(op, op_names), format_size(bytes));
    std::array<Samples, sides.size()> times;
    for (std::size_t quantity = 0; quantity < quantities.size(); ++quantity) {
      times = {};
      for (const Round& round : rounds) {
        for (std::size_t side = 0; side < sides.size(); ++side) {
          times[side].push_back(round[side].times[quantity]);
        }
      }
      const std::size_t best = median(times[1]) <= median(times[2]) ? 1 : 2;
      fmt::print("{} {:8}", scores[quantity].add(name, times[0], times[best]), sides[best]);
    }
    fmt::print(" {:14.1f}\n",
               median(times[0]) / std::max(bounce_ns_ / 1e3, time_one_copy_us(bytes)));
  }

  const Options& options_;
  Registry registry_ = built_in_registry();
  Library library_{registry_, "shmsim"};
  Machine host_ = load_machine("host");
  Placement placement_ = place(host_.topology(), "core", 2);
  double bounce_ns_ = native::usual_bounce_ns(seats_of(host_.topology(), placement_));
  int moved_ = 0;
  int unfair_ = 0;
};

}  // namespace

void compare_native_with_mpi(const Options& options) {
  Race race(options);
  race.run(Buffers::reused);
  race.run(Buffers::rewritten);
}

}  // namespace shmsim::bench
