// Compares native runs on two pinned ranks with MPI programs: under the fastest real library at
// each point, or under shmsim's preloaded collectives.
#include <array>
#include <chrono>
#include <ranges>

#include <fmt/core.h>

#include "comparisons.hpp"
#include "rank_pair.hpp"
#include "ratios.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/native/copy.hpp"
#include "shmsim/native/transport.hpp"

namespace shmsim::bench {
namespace {

constexpr std::array compared_ops{"pingpong",  "barrier",   "bcast",   "reduce",
                                  "allreduce", "allgather", "alltoall"};
constexpr std::array<std::size_t, 6> round_sizes{8, 512, 4 * kib, 32 * kib, 256 * kib, mib};
/// These sizes are reported separately. No threshold should be tuned on them.
constexpr std::array<std::size_t, 4> odd_sizes{100, 3000, 50'000, 700'000};

using Scores = std::array<Ratios, quantities.size()>;

/// The time that one core takes to copy between two buffers that it keeps reusing.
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

class MpiComparison {
 public:
  explicit MpiComparison(const Options& options) : options_(options), ranks_(options.machine) {
    for (const std::string& wrapper : options.wrappers)
      libraries_.emplace_back(wrapper, "", ranks_.registry());
  }

  void run(Buffers buffers) {
    fmt::print("\nNative, 2 ranks, --buffers {}, against the best library at each point\n",
               name_of(buffers, buffers_names));
    fmt::print("The limit is one line's {:.0f} ns between the cores, or one copy if longer.\n",
               ranks_.bounce_ns());
    fmt::print("{:10} {:>6}{} {:16}{} {:16} max_us / limit\n", "op", "bytes",
               Ratios::heading("our latency_us"), "", Ratios::heading("our max_us"), "");
    Sizes sizes(round_sizes.begin(), round_sizes.end());
    sizes.insert(sizes.end(), odd_sizes.begin(), odd_sizes.end());
    Scores round_scores;
    Scores odd_scores;
    Scores preloaded_scores;
    for (const char* name : compared_ops) {
      const Op* op = find_op(name);
      if (!options_.includes(op->name())) continue;
      const Sizes series = op->name() == "barrier" ? Sizes{0} : sizes;
      const auto rounds =
          ranks_.run_rounds(sides_for({.op = op, .buffers = buffers}), series, options_.rounds);
      for (const std::size_t bytes : series) {
        const bool is_odd = std::ranges::count(odd_sizes, bytes) > 0;
        report(op, bytes, rounds.at(bytes), is_odd ? odd_scores : round_scores);
        if (op->collective()) score_preloaded(op, bytes, rounds.at(bytes), preloaded_scores);
      }
    }
    for (std::size_t quantity = 0; quantity < quantities.size(); ++quantity) {
      round_scores[quantity].print_summary(fmt::format("{}, powers of two:", quantities[quantity]));
      odd_scores[quantity].print_summary(fmt::format("{}, other sizes:", quantities[quantity]));
      preloaded_scores[quantity].print_summary(fmt::format("{}, preloaded:", quantities[quantity]));
    }
    ranks_.report_moves();
  }

 private:
  /// shmsim comes first, and then the libraries. For a collective, the last is shmsim preloaded
  /// into the first library.
  std::vector<Side> sides_for(const Benchmark& benchmark) const {
    std::vector sides{ranks_.ours(benchmark)};
    for (const RealMpi& mpi : libraries_) sides.push_back(ranks_.real(mpi, benchmark));
    if (benchmark.op->collective())
      sides.push_back(ranks_.real(libraries_.front(), benchmark, "shmsim"));
    return sides;
  }

  /// Returns the index of a library.
  std::size_t fastest(const std::vector<Round>& rounds, std::size_t quantity) const {
    return std::ranges::min(
        std::views::iota(std::size_t{0}, libraries_.size()), {},
        [&](std::size_t at) { return median(samples_of(rounds, 1 + at, quantity)); });
  }

  void score_preloaded(const Op* op, std::size_t bytes, const std::vector<Round>& rounds,
                       Scores& scores) const {
    for (std::size_t quantity = 0; quantity < quantities.size(); ++quantity) {
      scores[quantity].add(fmt::format("{} of {}", op->name(), format_size(bytes)),
                           samples_of(rounds, 1 + libraries_.size(), quantity),
                           samples_of(rounds, 1 + fastest(rounds, quantity), quantity));
    }
  }

  void report(const Op* op, std::size_t bytes, const std::vector<Round>& rounds,
              Scores& scores) const {
    const std::string name = fmt::format("{} of {}", op->name(), format_size(bytes));
    fmt::print("{:10} {:>6}", op->name(), format_size(bytes));
    Samples ours;
    for (std::size_t quantity = 0; quantity < quantities.size(); ++quantity) {
      ours = samples_of(rounds, 0, quantity);
      const std::size_t best = fastest(rounds, quantity);
      fmt::print("{} {:16}",
                 scores[quantity].add(name, ours, samples_of(rounds, 1 + best, quantity)),
                 libraries_[best].identity().name);
    }
    fmt::print(" {:14.1f}\n",
               median(ours) / std::max(ranks_.bounce_ns() / 1e3, time_one_copy_us(bytes)));
  }

  const Options& options_;
  RankPair ranks_;
  std::vector<RealMpi> libraries_;
};

}  // namespace

void compare_native_with_mpi(const Options& options) {
  MpiComparison comparison(options);
  comparison.run(Buffers::reused);
  comparison.run(Buffers::rewritten);
}

void compare_one_sided_with_mpi(const Options& options) {
  const Sizes sizes{8, 100, 512, 4 * kib, 32 * kib, 50'000, 256 * kib, mib};
  // Open MPI 4.1 uses osc/sm, its fastest component, only for windows that are declared shared.
  constexpr std::array<std::string_view, 3> peers{"Open MPI, osc/sm", "MPICH", "Open MPI"};
  fmt::print(
      "\nNative, 2 ranks, an operation and its flush, against the best of Open MPI and MPICH\n");
  fmt::print("{:10} {:>6}{}\n", "op", "bytes", Ratios::heading("our latency_us"));
  RankPair ranks;
  Ratios ratios;
  for (const std::string name : {"put", "get", "accumulate"}) {
    const Op* op = find_op(name);
    if (!options.includes(name)) continue;
    const std::vector sides{ranks.peer(open_mpi({OPENMPI_WINDOW, name, "allocate_shared"})),
                            ranks.peer(mpich({MPICH_WINDOW, name, "allocate"})),
                            ranks.peer(open_mpi({OPENMPI_WINDOW, name, "allocate"})),
                            ranks.ours({.op = op})};
    for (const auto& [bytes, rounds] : ranks.run_rounds(sides, sizes, options.rounds)) {
      std::size_t best = 0;
      for (std::size_t peer = 1; peer < peers.size(); ++peer) {
        if (median(samples_of(rounds, peer)) < median(samples_of(rounds, best))) best = peer;
      }
      const std::string point = fmt::format("{} of {}", name, format_size(bytes));
      fmt::print("{:10} {:>6}{} {}\n", name, format_size(bytes),
                 ratios.add(point, samples_of(rounds, peers.size()), samples_of(rounds, best)),
                 peers[best]);
    }
  }
  ratios.print_summary("latency_us:");
  ranks.report_moves();
}

void compare_preloaded_with_run(const Options& options) {
  fmt::print("\nNative, 2 ranks, an MPI program with our collectives, against shmsim run\n");
  fmt::print("{:10} {:>6}{}\n", "op", "bytes", Ratios::heading("preloaded us", "run"));
  RankPair ranks(options.machine);
  const RealMpi mpi(options.wrappers.front(), "", ranks.registry());
  Ratios ratios;
  for (const std::string name :
       {"barrier", "bcast", "reduce", "allreduce", "allgather", "alltoall"}) {
    const Op* op = find_op(name);
    if (!options.includes(name)) continue;
    const Sizes sizes = op->name() == "barrier" ? Sizes{0} : Sizes{8, 100, 4 * kib, 50'000, mib};
    const std::vector sides{ranks.real(mpi, {.op = op}, "shmsim"), ranks.ours({.op = op})};
    for (const auto& [bytes, rounds] : ranks.run_rounds(sides, sizes, options.rounds)) {
      const std::string point = fmt::format("{} of {}", name, format_size(bytes));
      fmt::print("{:10} {:>6}{}\n", name, format_size(bytes),
                 ratios.add(point, samples_of(rounds, 0), samples_of(rounds, 1)));
    }
  }
  ratios.print_summary("latency_us:");
  ranks.report_moves();
}

}  // namespace shmsim::bench
