// What the one-sided benchmarks have in common. docs/libraries.md describes them.
#pragma once

#include <vector>

#include "shmsim/algorithms/p2p/endpoint.hpp"
#include "shmsim/algorithms/rma/window.hpp"
#include "shmsim/scenarios/benchmarks/benchmark_rank.hpp"

namespace shmsim::one_sided {

enum class Flavor : std::uint8_t { allocate, create };
enum class Sync : std::uint8_t { flush, lock, fence, pscw };

inline constexpr Parameter window_flavor{
    .name = "window",
    .help = "Whether the library allocates a window, or makes it over private memory",
    .preset = "allocate",
    .kind = Parameter::Kind::word,
    .words = "allocate|create"};
inline constexpr Parameter sync{.name = "sync",
                                .help = "What ends one-sided operations",
                                .preset = "flush",
                                .kind = Parameter::Kind::word,
                                .words = "flush|lock|fence|pscw"};

/// A window and its epochs, as the benchmark's `window` and `sync` parameters select them.
class WindowEpochs {
 public:
  /// Collective. This rank accesses the `targets`, and the `origins` access it.
  WindowEpochs(Comm& comm, const Benchmark& benchmark, std::size_t bytes, Content content,
               std::vector<int> targets, std::vector<int> origins);

  rma::Window& window() const { return *window_; }

  void open();
  /// Completes the operations that were issued since `open`.
  void close();

 private:
  Sync sync_;
  std::vector<int> targets_;
  std::vector<int> origins_;
  std::optional<int> only_target_;
  std::optional<PrivateBlock> private_memory_;
  std::unique_ptr<rma::Window> window_;
};

class OneSidedOp : public Op {
 public:
  using Op::Op;

  bool is_one_sided() const final { return true; }
  void validate(const Benchmark& benchmark, int ranks) const override;
  /// These benchmarks run their own barriers, during which targets serve requests.
  bool synchronises_ranks(const Benchmark& /*benchmark*/) const final { return true; }
  ExecutedAlgorithm executed(const Benchmark& benchmark, const Library& library,
                             const std::vector<CallDetails>& details) const override;
};

}  // namespace shmsim::one_sided
