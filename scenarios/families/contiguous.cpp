// Put, get, accumulate and fetch-and-op: one operation and its synchronisation, as OSU times them.
#include "shmsim/scenarios/families/transferring.hpp"

namespace shmsim {
namespace {

using namespace one_sided;
using Kind = rma::Operation::Kind;

constexpr std::array knobs{flavour, one_sided::sync, pattern, compute_ns};

class Accessing final : public Transferring {
 public:
  Accessing(Comm& comm, const Benchmark& benchmark, Content content, Cargo cargo)
      : Transferring(comm, benchmark, content, cargo),
        passive_(word_in<Sync>(benchmark, one_sided::sync) <= Sync::lock),
        exposure_(comm, benchmark, window_bytes(), content, targets_, origins_) {
    fill();
  }

 private:
  rma::Window& window() const override { return exposure_.window(); }
  bool is_passive() const override { return passive_; }

  void transfer() override {
    exposure_.open();
    if (!targets_.empty()) window().issue(operation_);
    compute();
    exposure_.close();
  }

  std::vector<rma::Operation> parts_of(const rma::Operation& whole) const override {
    return {whole};
  }

  bool passive_;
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
