// One-sided operations on contiguous data, with their synchronisation, as OSU times them.
#include "shmsim/scenarios/benchmarks/rma_transfer.hpp"

namespace shmsim {
namespace one_sided {
namespace {

using Kind = rma::Operation::Kind;

constexpr std::array contiguous_parameters{window_flavor, sync, pattern, compute_ns};

enum class Form : std::uint8_t {
  single,
  stream,         ///< Many operations on adjacent blocks, which are synchronised together.
  fetch,          ///< An accumulate that returns the old values.
  fetch_element,  ///< The same for one element.
  swap,           ///< A compare-and-swap of one word.
};

constexpr int operations_in_stream = 64;

class ContiguousRank final : public TransferRank {
 public:
  ContiguousRank(Comm& comm, const Benchmark& benchmark, Content content, RmaTransfer transfer)
      : TransferRank(comm, benchmark, content, transfer),
        sync_(word_in<Sync>(benchmark, sync)),
        is_pingpong_(word_in<Pattern>(benchmark, pattern) == Pattern::pingpong),
        epochs_(comm, benchmark, window_bytes(), content, targets_, origins_),
        operations_(transfer.operations),
        parts_(parts_of(operation_)) {
    fill();
  }

 private:
  rma::Window& window() const override { return epochs_.window(); }
  bool is_passive() const override { return sync_ <= Sync::lock; }

  void transfer_once() override {
    if (is_pingpong_) return pingpong();
    epochs_.open();
    if (!targets_.empty()) issue();
    compute();
    epochs_.close();
  }

  void issue() {
    for (const rma::Operation& part : parts_) window().issue(part);
  }

  /// OSU's loops: three fences around the two operations, or one epoch in each direction.
  void pingpong() {
    const bool fences = sync_ == Sync::fence;
    if (fences) window().fence();
    for (const int origin : {0, 1}) {
      if (comm_.rank() == origin) {
        if (!fences) window().start(targets_);
        issue();
        fences ? window().fence() : window().complete();
      } else {
        if (!fences) window().post(origins_);
        compute();
        fences ? window().fence() : window().wait();
      }
    }
  }

  std::vector<rma::Operation> parts_of(const rma::Operation& whole) const override {
    const std::size_t bytes = whole.bytes() / operations_;
    std::vector<rma::Operation> parts(operations_);
    for (std::size_t at = 0; at < parts.size(); ++at) {
      parts[at] = whole.part(at * bytes, at * bytes, bytes);
    }
    return parts;
  }

  Sync sync_;
  bool is_pingpong_;
  WindowEpochs epochs_;
  int operations_;
  std::vector<rma::Operation> parts_;
};

class ContiguousOp final : public TransferOp {
 public:
  ContiguousOp(std::string_view name, Kind kind, Form form, std::string_view bytes_help)
      : TransferOp(name, bytes_help), kind_(kind), form_(form) {}

  std::unique_ptr<BenchmarkRank> make_rank(Comm& comm, const Benchmark& benchmark, Content content,
                                           std::size_t /*cache_bytes*/) const override {
    return std::make_unique<ContiguousRank>(comm, benchmark, content, transfer_of(benchmark));
  }

  std::span<const Parameter> parameters() const override { return contiguous_parameters; }
  bool has_size() const override { return form_ < Form::fetch_element; }
  bool is_basic() const override { return form_ == Form::single || form_ == Form::fetch_element; }
  bool is_stream() const override { return form_ == Form::stream; }

 private:
  RmaTransfer transfer_of(const Benchmark& benchmark) const override {
    const int operations = is_stream() ? operations_in_stream : 1;
    const bool compares = form_ == Form::swap;
    const std::size_t element = compares ? sizeof(Word) : size_of(benchmark.type);
    const std::size_t bytes = has_size() ? benchmark.bytes * operations : element;
    return {kind_, form_ >= Form::fetch, bytes, round_up(bytes, line_bytes), operations, compares};
  }

  bool is_active_target(const Benchmark& benchmark) const override {
    return word_in<Sync>(benchmark, sync) >= Sync::fence;
  }

  Kind kind_;
  Form form_;
};

}  // namespace
}  // namespace one_sided

std::vector<const Op*> contiguous_ops() {
  using Kind = rma::Operation::Kind;
  using one_sided::Form;
  constexpr std::string_view of_a_stream = "one operation; the time is for one of 64 in an epoch";
  constexpr std::string_view one_operation = "one operation; the time includes its synchronisation";
  static const std::vector<one_sided::ContiguousOp> table{
      {"put", Kind::put, Form::single, one_operation},
      {"get", Kind::get, Form::single, one_operation},
      {"accumulate", Kind::accumulate, Form::single, one_operation},
      {"fetch_and_op", Kind::accumulate, Form::fetch_element,
       "unused; it takes one element of --type"},
      {"get_accumulate", Kind::accumulate, Form::fetch, one_operation},
      {"compare_and_swap", Kind::accumulate, Form::swap, "unused; it takes one word of 8 bytes"},
      {"put_bandwidth", Kind::put, Form::stream, of_a_stream},
      {"get_bandwidth", Kind::get, Form::stream, of_a_stream},
  };
  return ops_in(table);
}

}  // namespace shmsim
