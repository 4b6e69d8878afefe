// Times two pinned ranks of ours, or of a real MPI, in rounds whose sides met the same cores.
#pragma once

#include <array>
#include <functional>
#include <map>

#include "command.hpp"
#include "ratios.hpp"
#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/models/machine/machine.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"

namespace shmsim::bench {

inline constexpr std::array<std::string_view, 2> quantities{"latency_us", "max_us"};

struct Run {
  std::array<double, quantities.size()> times;
  bool cores_moved;  ///< From where they usually are.
};

using Sizes = std::vector<std::size_t>;
using Runs = std::map<std::size_t, Run>;  // By size.
/// Takes several sizes at once, since a real MPI is slow to start.
using Side = std::function<Runs(const Sizes&)>;
using Round = std::vector<Run>;  // By side.

Samples samples_of(const std::vector<Round>& rounds, std::size_t side, std::size_t quantity = 0);
int iterations_at(std::size_t bytes);

// What launches two ranks of a program.
Command open_mpi(const Command& program);
Command mpich(const Command& program);

class Track {
 public:
  Track();

  double bounce_ns() const { return bounce_ns_; }

  Side ours(const Benchmark& benchmark) const;
  /// The sizes follow the command.
  Side peer(const Command& command) const;

  /// By size. Repeats the sizes whose sides did not all meet the same conditions.
  std::map<std::size_t, std::vector<Round>> run_rounds(const std::vector<Side>& sides, Sizes sizes,
                                                       int wanted);
  /// Of the rounds since the last report.
  void report_moves();

 private:
  Registry registry_;
  Library library_;
  Machine host_;
  Placement placement_;
  double bounce_ns_;
  int moved_ = 0;
  int unfair_ = 0;
};

}  // namespace shmsim::bench
