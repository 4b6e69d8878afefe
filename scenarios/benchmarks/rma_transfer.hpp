// The base of benchmarks in which each origin transfers a buffer to or from one target.
#pragma once

#include "shmsim/scenarios/benchmarks/one_sided.hpp"

namespace shmsim::one_sided {

enum class Pattern : std::uint8_t {
  pair,      ///< Rank 0 to rank 1.
  ring,      ///< Each rank to the next.
  fan_in,    ///< All others to the root, each to a block of its own.
  hot_spot,  ///< All others to the same block of the root.
  pingpong,  ///< Ranks 0 and 1 to each other in turn, as OSU times active epochs.
};

inline constexpr Parameter pattern{.name = "pattern",
                                   .help = "Which ranks access which in a window",
                                   .preset = "pair",
                                   .kind = Parameter::Kind::word,
                                   .words = "pair|ring|fan_in|hot_spot|pingpong"};

/// Who accesses whom.
class OriginsAndTargets {
 public:
  OriginsAndTargets(const Benchmark& benchmark, int ranks);

  /// Returns at most one rank.
  std::vector<int> targets_of(int rank) const;
  std::vector<int> origins_of(int rank) const;
  std::size_t block_of(int origin) const { return pattern_ == Pattern::fan_in ? origin : 0; }
  std::size_t blocks_at(int rank) const {
    return pattern_ == Pattern::fan_in && rank == root_ ? ranks_ : 1;
  }

 private:
  bool is_mutual() const { return pattern_ == Pattern::ring || pattern_ == Pattern::pingpong; }

  Pattern pattern_;
  int ranks_;
  int root_;
};

/// What one origin moves.
struct RmaTransfer {
  rma::Operation::Kind kind = rma::Operation::Kind::put;
  bool fetches = false;         ///< Whether an accumulate also returns the old value.
  std::size_t bytes = 0;        ///< Contiguous at the origin.
  std::size_t block_bytes = 0;  ///< Their extent at the target, rounded up to whole lines.
  int operations = 1;           ///< How many operations the time of the transfer is divided among.
  bool compares = false;        ///< Whether an accumulate is a compare-and-swap.
};

class TransferRank : public BenchmarkRank {
 public:
  void call() final;
  void verify() final;
  CallDetails details() const override { return {.operations = window().last_operations()}; }

 protected:
  TransferRank(Comm& comm, const Benchmark& benchmark, Content content, RmaTransfer transfer);

  std::size_t window_bytes() const {
    return roles_.blocks_at(comm_.rank()) * transfer_.block_bytes;
  }
  /// Initialises the window and the buffers. It is collective, and the window must already exist.
  void fill();
  /// On a target rank, computes for the benchmark's `compute_ns`.
  void compute();

  OriginsAndTargets roles_;
  std::vector<int> targets_;
  std::vector<int> origins_;
  rma::Operation operation_;  // Covers the whole buffer.

 private:
  using Image = std::vector<std::byte>;

  virtual rma::Window& window() const = 0;
  virtual bool is_passive() const = 0;
  /// Performs one transfer to completion. A rank without a target calls it only under active-target
  /// synchronisation.
  virtual void transfer_once() = 0;
  /// The contiguous operations that together must have the same effect as the transfer.
  virtual std::vector<rma::Operation> parts_of(const rma::Operation& whole) const = 0;

  void prepare_next_call() final;
  void compute_until_stopped();
  Image image_of(int rank, std::size_t bytes, int salt) const;
  void apply_expected(int origin, Image& window, Image& result) const;
  void compare(ConstBytes memory, const Image& right, std::string_view what) const;

  Content content_;
  RmaTransfer transfer_;
  int transfers_per_call_;
  Duration compute_time_;
  PrivateBlock data_;
  PrivateBlock result_;
};

class TransferOp : public OneSidedOp {
 public:
  using OneSidedOp::OneSidedOp;

  void validate(const Benchmark& benchmark, int ranks) const override;
  std::size_t memory_needed(const Benchmark& benchmark, int rank, int ranks,
                            std::size_t cache_bytes) const final;
  int active_ranks(const Benchmark& benchmark, int ranks) const final;
  bool keeps_time(const Benchmark& benchmark, int rank, int ranks) const final;
  int operations_per_call(const Benchmark& benchmark, int ranks) const final;

 private:
  /// Throws InputError.
  virtual RmaTransfer transfer_of(const Benchmark& benchmark) const = 0;
  /// Whether the targets take part in the synchronisation.
  virtual bool is_active_target(const Benchmark& /*benchmark*/) const { return false; }
};

}  // namespace shmsim::one_sided
