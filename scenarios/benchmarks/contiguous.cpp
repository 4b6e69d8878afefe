// Put, get, accumulate and fetch-and-op: one operation and its synchronisation, as OSU times them.
#include "shmsim/scenarios/benchmarks/rma_transfer.hpp"

namespace shmsim {
namespace one_sided {
namespace {

using Kind = rma::Operation::Kind;

constexpr std::array contiguous_parameters{window_flavor, sync, pattern, compute_ns};

class ContiguousRank final : public TransferRank {
 public:
  ContiguousRank(Comm& comm, const Benchmark& benchmark, Content content, RmaTransfer transfer)
      : TransferRank(comm, benchmark, content, transfer),
        sync_(word_in<Sync>(benchmark, sync)),
        is_pingpong_(word_in<Pattern>(benchmark, pattern) == Pattern::pingpong),
        epochs_(comm, benchmark, window_bytes(), content, targets_, origins_) {
    fill();
  }

 private:
  rma::Window& window() const override { return epochs_.window(); }
  bool is_passive() const override { return sync_ <= Sync::lock; }

  void transfer_once() override {
    if (is_pingpong_) return pingpong();
    epochs_.open();
    if (!targets_.empty()) window().issue(operation_);
    compute();
    epochs_.close();
  }

  /// OSU's loops: three fences around the two operations, or one epoch in each direction.
  void pingpong() {
    const bool fences = sync_ == Sync::fence;
    if (fences) window().fence();
    for (const int origin : {0, 1}) {
      if (comm_.rank() == origin) {
        if (!fences) window().start(targets_);
        window().issue(operation_);
        fences ? window().fence() : window().complete();
      } else {
        if (!fences) window().post(origins_);
        compute();
        fences ? window().fence() : window().wait();
      }
    }
  }

  std::vector<rma::Operation> parts_of(const rma::Operation& whole) const override {
    return {whole};
  }

  Sync sync_;
  bool is_pingpong_;
  WindowEpochs epochs_;
};

class ContiguousOp final : public TransferOp {
 public:
  /// An operation that `fetches` is an accumulate of one element, which returns the old value.
  ContiguousOp(std::string_view name, Kind kind, bool fetches, std::string_view bytes_help)
      : TransferOp(name, bytes_help), kind_(kind), fetches_(fetches) {}

  std::unique_ptr<BenchmarkRank> make_rank(Comm& comm, const Benchmark& benchmark, Content content,
                                           std::size_t /*cache_bytes*/) const override {
    return std::make_unique<ContiguousRank>(comm, benchmark, content, transfer_of(benchmark));
  }

  std::span<const Parameter> parameters() const override { return contiguous_parameters; }
  bool has_size() const override { return !fetches_; }

 private:
  RmaTransfer transfer_of(const Benchmark& benchmark) const override {
    const std::size_t bytes = fetches_ ? size_of(benchmark.type) : benchmark.bytes;
    return {kind_, fetches_, bytes, round_up(bytes, line_bytes)};
  }

  bool is_active_target(const Benchmark& benchmark) const override {
    return word_in<Sync>(benchmark, sync) >= Sync::fence;
  }

  Kind kind_;
  bool fetches_;
};

}  // namespace
}  // namespace one_sided

std::vector<const Op*> contiguous_ops() {
  using Kind = rma::Operation::Kind;
  constexpr std::string_view one_operation = "one operation; the time includes its synchronisation";
  static const std::vector<one_sided::ContiguousOp> table{
      {"put", Kind::put, false, one_operation},
      {"get", Kind::get, false, one_operation},
      {"accumulate", Kind::accumulate, false, one_operation},
      {"fetch_and_op", Kind::accumulate, true, "unused; it takes one element of --type"},
  };
  return ops_in(table);
}

}  // namespace shmsim
