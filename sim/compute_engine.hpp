// Times an application's own computation on one rank. Its traffic shares the links with other ranks
// and with messages, and its data evict the buffers and the code of the library.
#pragma once

#include <vector>

#include "shmsim/sim/memory/contention.hpp"

namespace shmsim::sim {

class Transport;

/// A stretch of computation. The bytes are those of all its threads together.
struct Computation {
  Duration longest{};  ///< The time of its busiest thread, if nothing holds that up.
  Duration total{};    ///< The same for all its threads together.
  double touched_bytes = 0;
  double l3_bytes = 0;      ///< What the L3s supply to its cores.
  double memory_bytes = 0;  ///< What the memories supply.
};

class ComputeEngine {
 public:
  /// `cores` are those of the rank's threads. The transport must outlive the engine.
  ComputeEngine(Transport& transport, std::vector<Location> cores);
  ComputeEngine(const ComputeEngine&) = delete;
  ComputeEngine& operator=(const ComputeEngine&) = delete;
  ~ComputeEngine();

  /// Brings the computation's data into the caches of its cores. This takes no time.
  void fill_caches(const Computation& work);
  /// Runs a computation that began at `begin`. Returns by how much its traffic prolonged it.
  Duration run(const Computation& work, Instant begin);

  // Code that computation has evicted is fetched again when it next runs.

  /// `function` is any small number that identifies one of the library's functions.
  void enter_library(std::size_t function, bool is_collective);
  void enter_kernel();

 private:
  /// How many of the rank's cores the computation keeps busy.
  std::size_t cores_used(const Computation& work) const;
  Duration time_on_cores(const Computation& work) const;
  void move_slice(const Computation& work, double share);
  void fetch_code(std::size_t path, std::size_t lines);

  Transport& transport_;
  Node& node_;
  RankClock& clock_;
  std::vector<Location> cores_;
  double slowdown_ = 1;       // Of the slowest core.
  std::vector<Region> data_;  // The working set of each core.
  Region code_;               // A page for each path through the library or the kernel.
  std::uint64_t fillings_ = 0;
  std::vector<std::uint64_t> fetched_after_;  // For each path, `fillings_` when it last ran.
  CopyCost cost_;
  ResourceUses uses_;
};

}  // namespace shmsim::sim
