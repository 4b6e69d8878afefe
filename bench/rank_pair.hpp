// Times two pinned ranks, of shmsim or of a real MPI. A round runs each side of a comparison once.
// It counts only if the distance between the cores, which a hypervisor can change, was the same for
// all sides.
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
#include "shmsim/tools/mpi/real_mpi.hpp"

namespace shmsim::bench {

inline constexpr std::array<std::string_view, 2> quantities{"latency_us", "max_us"};

struct Run {
  std::array<double, quantities.size()> times;
  bool cores_moved;  ///< The cores were not at their usual distance.
};

using Sizes = std::vector<std::size_t>;
using Runs = std::map<std::size_t, Run>;  // By size.
/// One of the programs that are compared. It takes several sizes, since a real MPI is slow to
/// start.
using Side = std::function<Runs(const Sizes&)>;
using Round = std::vector<Run>;  // By side.

Samples samples_of(const std::vector<Round>& rounds, std::size_t side, std::size_t quantity = 0);
int iterations_at(std::size_t bytes);

// These return the command that launches two ranks of a program.
Command open_mpi(const Command& program);
Command mpich(const Command& program);

class RankPair {
 public:
  /// `machine` describes this host, and has the tables of shmsim's library.
  explicit RankPair(std::string machine = "host");

  const Registry& registry() const { return registry_; }
  double bounce_ns() const { return bounce_ns_; }

  Side ours(const Benchmark& benchmark) const;
  /// The benchmark in a real library. With `preloaded`, that profile's collectives take the calls.
  Side real(const RealMpi& mpi, const Benchmark& benchmark,
            const std::string& preloaded = {}) const;
  /// Runs another MPI program, with the sizes appended to its command.
  Side peer(const Command& command) const;

  /// Returns the rounds of each size. Repeats a round whose sides ran under different conditions.
  std::map<std::size_t, std::vector<Round>> run_rounds(const std::vector<Side>& sides, Sizes sizes,
                                                       int wanted);
  /// Prints how often the cores have moved since the last call.
  void report_moves();

 private:
  Registry registry_;
  std::string machine_;
  Machine host_;
  Library library_;
  Placement placement_;
  double bounce_ns_;
  int moved_ = 0;
  int unfair_ = 0;
};

}  // namespace shmsim::bench
