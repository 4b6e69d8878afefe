// Native speed: two pinned ranks, against whichever real MPI is faster at each point.
#include <array>

#include <fmt/core.h>

#include "command.hpp"
#include "comparisons.hpp"
#include "ratios.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim::bench {
namespace {

using Sizes = std::vector<std::size_t>;

constexpr std::array<std::string_view, 7> ops{"pingpong",  "barrier",   "bcast",   "reduce",
                                              "allreduce", "allgather", "alltoall"};
constexpr std::array<std::string_view, 3> sides{"shmsim", "Open MPI", "MPICH"};
constexpr std::array<std::string_view, 2> quantities{"latency_us", "max_us"};
constexpr std::array<std::size_t, 6> round_sizes{8, 512, 4 * kib, 32 * kib, 256 * kib, mib};
/// Reported apart: no threshold should be tuned on these.
constexpr std::array<std::size_t, 4> odd_sizes{100, 3000, 50'000, 700'000};

/// One operation at several sizes, which a real MPI runs in one job since it is slow to start.
struct Series {
  std::string op;
  std::string buffers;
  Sizes sizes;
};

int iterations_at(std::size_t bytes) {
  return static_cast<int>(std::clamp<std::size_t>(128 * mib / (bytes + 1), 200, 20'000));
}

std::vector<Row> run_ours(const Series& series) {
  std::vector<Row> rows;
  for (const std::size_t bytes : series.sizes) {
    rows.push_back(run({SHMSIM, "run", "--ranks=2", "--format=csv", "--op=" + series.op,
                        "--buffers=" + series.buffers, fmt::format("--bytes={}", bytes),
                        fmt::format("--iterations={}", iterations_at(bytes))})
                       .rows.at(0));
  }
  return rows;
}

std::vector<Row> run_peer(Command command, const Series& series) {
  command.insert(command.end(), {series.op, series.buffers});
  for (const std::size_t bytes : series.sizes) {
    const int iterations = iterations_at(bytes);
    command.push_back(fmt::format("{}:{}:{}", bytes, iterations / 4, iterations));
  }
  return run(command).rows;
}

/// For each of `sides`, a row for each size.
using Round = std::array<std::vector<Row>, sides.size()>;

Round run_round(const Series& series) {
  return {run_ours(series),
          run_peer({OPENMPI_RUN, "--allow-run-as-root", "-np", "2", "--bind-to", "core", "--mca",
                    "pml", "ob1", "--mca", "btl", "self,vader", OPENMPI_PEER},
                   series),
          run_peer({MPICH_RUN, "-np", "2", "-bind-to", "core", "-genv", "UCX_TLS", "self,sm",
                    MPICH_PEER},
                   series)};
}

/// For each of `quantities`.
using Scores = std::array<Ratios, quantities.size()>;

void report_point(const Series& series, const std::vector<Round>& rounds, std::size_t point,
                  Scores& scores) {
  const std::string size = format_size(series.sizes[point]);
  fmt::print("{:10} {:>6}", series.op, size);
  for (std::size_t quantity = 0; quantity < quantities.size(); ++quantity) {
    std::array<Samples, sides.size()> times;
    for (const Round& round : rounds) {
      for (std::size_t side = 0; side < sides.size(); ++side) {
        times[side].push_back(
            parse_number(round[side].at(point).at(std::string(quantities[quantity]))));
      }
    }
    const std::size_t best = median(times[1]) <= median(times[2]) ? 1 : 2;
    fmt::print(
        "{} {:8}",
        scores[quantity].add(fmt::format("{} of {}", series.op, size), times[0], times[best]),
        sides[best]);
  }
  fmt::print("\n");
}

void compare(const Options& options, const std::string& buffers) {
  fmt::print("\nNative, 2 ranks, --buffers {}, against the better of Open MPI and MPICH\n",
             buffers);
  fmt::print("{:10} {:>6}{} {:8}{}\n", "op", "bytes", Ratios::heading("our latency_us"), "",
             Ratios::heading("our max_us"));
  Sizes sizes(round_sizes.begin(), round_sizes.end());
  sizes.insert(sizes.end(), odd_sizes.begin(), odd_sizes.end());
  Scores round_scores;
  Scores odd_scores;
  for (const std::string_view op : ops) {
    if (!options.includes(op)) continue;
    const Series series{std::string(op), buffers, op == "barrier" ? Sizes{0} : sizes};
    std::vector<Round> rounds(options.rounds);
    std::ranges::generate(rounds, [&] { return run_round(series); });
    for (std::size_t point = 0; point < series.sizes.size(); ++point) {
      report_point(series, rounds, point, point < round_sizes.size() ? round_scores : odd_scores);
    }
  }
  for (std::size_t quantity = 0; quantity < quantities.size(); ++quantity) {
    round_scores[quantity].print_summary(fmt::format("{}, powers of two:", quantities[quantity]));
    odd_scores[quantity].print_summary(fmt::format("{}, other sizes:", quantities[quantity]));
  }
}

}  // namespace

void compare_native_with_mpi(const Options& options) {
  compare(options, "reused");
  compare(options, "rewritten");
}

}  // namespace shmsim::bench
