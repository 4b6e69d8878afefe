// Put, get, accumulate and fetch-and-op: one operation and its synchronisation, as OSU times them.
#include "shmsim/scenarios/benchmarks/transferring.hpp"

namespace shmsim {
namespace {

using namespace one_sided;
using Kind = rma::Operation::Kind;

constexpr std::array knobs{flavour, one_sided::sync, pattern, compute_ns};

class Accessing final : public Transferring {
 public:
  Accessing(Comm& comm, const Benchmark& benchmark, Content content, Cargo cargo)
      : Transferring(comm, benchmark, content, cargo),
        sync_(word_in<Sync>(benchmark, one_sided::sync)),
        takes_turns_(word_in<Pattern>(benchmark, pattern) == Pattern::pingpong),
        exposure_(comm, benchmark, window_bytes(), content, targets_, origins_) {
    fill();
  }

 private:
  rma::Window& window() const override { return exposure_.window(); }
  bool is_passive() const override { return sync_ <= Sync::lock; }

  void transfer() override {
    if (takes_turns_) return take_turns();
    exposure_.open();
    if (!targets_.empty()) window().issue(operation_);
    compute();
    exposure_.close();
  }

  /// OSU's loops: three fences around the two operations, or one epoch in each direction.
  void take_turns() {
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
  bool takes_turns_;
  Exposure exposure_;
};

class Contiguous final : public TransferFamily {
 public:
  std::unique_ptr<Exercise> prepare(Comm& comm, const Benchmark& benchmark, Content content,
                                    std::size_t /*cache_bytes*/) const override {
    return std::make_unique<Accessing>(comm, benchmark, content, cargo_of(benchmark));
  }

  std::span<const Parameter> parameters() const override { return knobs; }
  bool has_size(Op op) const override { return op != Op::fetch_and_op; }

 private:
  Cargo cargo_of(const Benchmark& benchmark) const override {
    if (benchmark.op == Op::fetch_and_op) {
      return {Kind::accumulate, /*fetches=*/true, size_of(benchmark.type), line_bytes};
    }
    const auto kind = static_cast<Kind>(static_cast<int>(benchmark.op) - static_cast<int>(Op::put));
    return {kind, /*fetches=*/false, benchmark.bytes, round_up(benchmark.bytes, line_bytes)};
  }
};

}  // namespace

const Family& contiguous_family() {
  static const Contiguous family;
  return family;
}

}  // namespace shmsim
