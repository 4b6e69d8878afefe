// The benchmark of one ARMCI strided or vector transfer, and the fence that completes it remotely.
#include <algorithm>
#include <cmath>
#include <random>

#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/algorithms/rma/armci.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/rma_transfer.hpp"

namespace shmsim {
namespace one_sided {
namespace {

using Kind = rma::Operation::Kind;

enum class SegmentOrder : std::uint8_t { strided, vector, overlapping };

constexpr std::size_t default_segment_bytes = 256;
constexpr std::size_t max_segments = 1 << 22;

constexpr Parameter direction{.name = "transfer",
                              .help = "What strided does",
                              .preset = "put",
                              .kind = Parameter::Kind::word,
                              .words = "put|get|accumulate"};
constexpr Parameter segment_size{
    .name = "segment",
    .help = "Bytes of a segment; 0 for --bytes over `segments`, or else 256",
    .preset = "0",
    .max = gib};
constexpr Parameter segment_count{
    .name = "segments",
    .help = "How many segments --bytes is cut into; 0 for as many as it takes",
    .preset = "0",
    .max = max_segments};
constexpr Parameter stride_size{
    .name = "stride",
    .help = "Bytes from one segment to the next at the target; 0 for twice a segment",
    .preset = "0",
    .max = gib};
constexpr Parameter dimension_count{.name = "dimensions",
                                    .help = "Levels of strides that the segments are spread over",
                                    .preset = "1",
                                    .min = 1,
                                    .max = 7};
constexpr Parameter arrangement{
    .name = "layout",
    .help = "Regular segments, the same in random order, or those with two in one place",
    .preset = "strided",
    .kind = Parameter::Kind::word,
    .words = "strided|vector|overlapping"};
constexpr std::array strided_parameters{direction,       segment_size, segment_count, stride_size,
                                        dimension_count, arrangement,  pattern,       compute_ns};

/// The extent of one dimension: the largest divisor of `count` that is at most its `dimensions`-th
/// root.
std::size_t side_of(std::size_t count, std::size_t dimensions) {
  auto side = static_cast<std::size_t>(
      std::pow(static_cast<double>(count) + 0.5, 1 / static_cast<double>(dimensions)));
  while (side > 1 && count % side != 0) --side;
  return side;
}

std::size_t segment_bytes_of(const Benchmark& benchmark) {
  const std::size_t size = value_in(benchmark, segment_size);
  const std::size_t count = value_in(benchmark, segment_count);
  if (count == 0) return size > 0 ? size : default_segment_bytes;
  if (size > 0 && size * count != benchmark.bytes) {
    throw InputError("--bytes: {} segments of {} are {} bytes, not {}", count, size, size * count,
                     benchmark.bytes);
  }
  if (benchmark.bytes < count || benchmark.bytes % count != 0) {
    throw InputError("--bytes: {} cannot be cut into {} equal segments", benchmark.bytes, count);
  }
  return benchmark.bytes / count;
}

/// The layout of the segments, which are contiguous at the origin. Leftover bytes that do not fill
/// a segment form a separate transfer, the tail.
struct SegmentLayout {
  explicit SegmentLayout(const Benchmark& benchmark) : strides{segment_bytes_of(benchmark)} {
    const std::size_t size = strides.segment_bytes;
    const std::size_t given_stride = value_in(benchmark, stride_size);
    const std::size_t stride = given_stride > 0 ? given_stride : 2 * size;
    std::size_t left = benchmark.bytes / size;
    if (stride < size) {
      throw InputError("--set stride: {} is less than a segment, {}", stride, size);
    }
    if (left > max_segments) {
      throw InputError("--bytes: {} segments are past the limit of {}", left, max_segments);
    }
    tail_bytes = benchmark.bytes % size;
    tail_at_origin = size;
    tail_at_target = stride;
    for (std::size_t levels = value_in(benchmark, dimension_count); levels > 0; --levels) {
      const std::size_t count = side_of(left, levels);
      strides.dimensions.push_back({count, tail_at_origin, tail_at_target});
      left /= std::max<std::size_t>(count, 1);
      tail_at_origin *= count;
      // A gap after each row, or the dimensions would merge into one.
      tail_at_target = tail_at_target * count + (levels > 1 ? stride : 0);
    }
  }

  rma::Operation tail_of(const rma::Operation& whole) const {
    return whole.part(tail_at_origin, tail_at_target, tail_bytes);
  }

  rma::Strides strides;
  std::size_t tail_bytes = 0;
  std::size_t tail_at_origin = 0;
  std::size_t tail_at_target = 0;
};

class StridedRank final : public TransferRank {
 public:
  StridedRank(Comm& comm, const Benchmark& benchmark, Content content, RmaTransfer transfer)
      : TransferRank(comm, benchmark, content, transfer),
        layout_(benchmark),
        arrangement_(word_in<SegmentOrder>(benchmark, arrangement)),
        armci_(comm, window_bytes(), content, benchmark.path) {
    layout_.strides.expand(segments_);
    if (arrangement_ != SegmentOrder::strided) {
      std::ranges::shuffle(segments_.at_target, std::minstd_rand());
    }
    if (arrangement_ == SegmentOrder::overlapping && segments_.count() > 1) {
      auto& written = transfer.kind == Kind::get ? segments_.at_origin : segments_.at_target;
      written.back() = written.front();
    }
    fill();
  }

  CallDetails details() const override {
    CallDetails details = TransferRank::details();
    if (!targets_.empty() && segments_.count() > 0) details.method = armci_.last_method();
    details.found_overlap = armci_.found_overlap();
    return details;
  }

 private:
  rma::Window& window() const override { return armci_.window(); }
  bool is_passive() const override { return true; }

  void transfer_once() override {
    if (layout_.tail_bytes > 0) armci_.contiguous(layout_.tail_of(operation_));
    if (segments_.count() > 0 && arrangement_ == SegmentOrder::strided) {
      armci_.strided(operation_, layout_.strides);
    } else if (segments_.count() > 0) {
      armci_.vector(operation_, segments_);
    }
    compute();
    armci_.fence(targets_.front());
  }

  std::vector<rma::Operation> parts_of(const rma::Operation& whole) const override {
    std::vector parts{layout_.tail_of(whole)};
    rma::Operation scattered = whole;
    scattered.segments = &segments_;
    scattered.for_each_segment([&](const rma::Operation& part) { parts.push_back(part); });
    return parts;
  }

  SegmentLayout layout_;
  SegmentOrder arrangement_;
  rma::Segments segments_;
  rma::Armci armci_;
};

class StridedOp final : public TransferOp {
 public:
  using TransferOp::TransferOp;

  std::unique_ptr<BenchmarkRank> make_rank(Comm& comm, const Benchmark& benchmark, Content content,
                                           std::size_t /*cache_bytes*/) const override {
    return std::make_unique<StridedRank>(comm, benchmark, content, transfer_of(benchmark));
  }

  std::span<const Parameter> parameters() const override { return strided_parameters; }

  int max_calls(const Benchmark& benchmark, int ranks) const override {
    const std::size_t segments = 1 + benchmark.bytes / segment_bytes_of(benchmark);
    const std::size_t calls = (1U << 20) / segments / ranks / operations_per_call(benchmark, ranks);
    return std::max(4, static_cast<int>(calls));
  }

  ExecutedAlgorithm executed(const Benchmark& benchmark, const Library& library,
                             const std::vector<CallDetails>& details) const override {
    ExecutedAlgorithm ran = TransferOp::executed(benchmark, library, details);
    const auto origin = std::ranges::find_if(
        details, [](const CallDetails& one) { return one.method.has_value(); });
    if (origin == details.end()) return ran;
    ran.reasons.insert(
        ran.reasons.begin(),
        fmt::format("ARMCI's method is {}{}", name_of(*origin->method, rma::iov_method_names),
                    origin->found_overlap ? ", as ARMCI_IOV_CHECKS found overlap" : ""));
    return ran;
  }

 private:
  RmaTransfer transfer_of(const Benchmark& benchmark) const override {
    const SegmentLayout layout(benchmark);
    const auto kind = word_in<Kind>(benchmark, direction);
    const std::size_t element = kind == Kind::accumulate ? size_of(benchmark.type) : 1;
    if (layout.strides.segment_bytes % element != 0 ||
        layout.strides.dimensions.front().at_target % element != 0) {
      throw InputError(
          "--set: an accumulate of {} takes a segment and a stride that are multiples of {}",
          name_of(benchmark.type, type_names), element);
    }
    return {kind, /*fetches=*/false, benchmark.bytes,
            round_up(layout.tail_at_target + layout.tail_bytes, line_bytes)};
  }
};

}  // namespace
}  // namespace one_sided

std::vector<const Op*> strided_ops() {
  static const std::vector<one_sided::StridedOp> table{
      {"strided", "all segments of one ARMCI transfer; the time includes its fence"},
  };
  return ops_in(table);
}

}  // namespace shmsim
