#include "shmsim/scenarios/benchmarks/rma_transfer.hpp"

#include <algorithm>
#include <cstring>
#include <random>

#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/payload.hpp"
#include "shmsim/scenarios/benchmarks/timing.hpp"

namespace shmsim::one_sided {
namespace {

using Kind = rma::Operation::Kind;

constexpr int stop_tag = 1;
constexpr std::size_t max_window_bytes = 256 * gib;

// Seeds that give a rank's window, data buffer and result buffer different contents.
constexpr int window_salt = 0;
constexpr int data_salt = 1;
constexpr int result_salt = 2;

Pattern pattern_of(const Benchmark& benchmark) {
  return word_in<Pattern>(benchmark, pattern);
}

bool is_between_two(const Benchmark& benchmark) {
  return pattern_of(benchmark) == Pattern::pair || pattern_of(benchmark) == Pattern::pingpong;
}

/// The only target. It does not apply to the patterns in which every rank is a target.
int root_of(const Benchmark& benchmark) {
  return is_between_two(benchmark) ? 1 : benchmark.root;
}

int transfers_in_call(const Benchmark& benchmark, const RmaTransfer& transfer) {
  return benchmark.buffers == Buffers::reused ? transfers_per_call(transfer.bytes) : 1;
}

/// Makes the elements small whole numbers, which sum exactly in any order.
template <class Element>
void make_summable(Bytes bytes) {
  for (std::size_t at = 0; at + sizeof(Element) <= bytes.size(); at += sizeof(Element)) {
    const auto element = static_cast<Element>(std::to_integer<int>(bytes[at]));
    std::memcpy(&bytes[at], &element, sizeof element);
  }
}

}  // namespace

OriginsAndTargets::OriginsAndTargets(const Benchmark& benchmark, int ranks)
    : pattern_(pattern_of(benchmark)), ranks_(ranks), root_(root_of(benchmark)) {}

std::vector<int> OriginsAndTargets::targets_of(int rank) const {
  if (is_mutual()) return {(rank + 1) % ranks_};
  return rank == root_ ? std::vector<int>{} : std::vector{root_};
}

std::vector<int> OriginsAndTargets::origins_of(int rank) const {
  if (is_mutual()) return {(rank + ranks_ - 1) % ranks_};
  if (rank != root_) return {};
  std::vector<int> origins;
  for (int origin = 0; origin < ranks_; ++origin) {
    if (origin != root_) origins.push_back(origin);
  }
  return origins;
}

TransferRank::TransferRank(Comm& comm, const Benchmark& benchmark, Content content,
                           RmaTransfer transfer)
    : BenchmarkRank(comm, benchmark),
      roles_(benchmark, comm.size()),
      targets_(roles_.targets_of(comm.rank())),
      origins_(roles_.origins_of(comm.rank())),
      content_(content),
      transfer_(transfer),
      transfers_per_call_(transfers_in_call(benchmark, transfer)),
      compute_time_(compute_time_of(benchmark)),
      data_(comm.endpoint(), transfer.kind != Kind::get ? transfer.bytes : 0, content),
      result_(comm.endpoint(), transfer.kind == Kind::get || transfer.fetches ? transfer.bytes : 0,
              content) {
  operation_ = {.kind = transfer.kind, .data = data_, .result = result_};
  if (!targets_.empty()) {
    operation_.target = {targets_.front(), roles_.block_of(comm.rank()) * transfer.block_bytes};
  }
  if (transfer.compares) {
    operation_.type = Type::int64;
    if (targets_.empty()) return;
    // The first swap succeeds, and all later ones fail.
    const std::size_t offset = operation_.target.offset;
    const Image window = image_of(targets_.front(), offset + sizeof(Word), window_salt);
    std::memcpy(&operation_.expected.emplace(), &window[offset], sizeof(Word));
  } else if (transfer.kind == Kind::accumulate) {
    operation_.update = rma::update_of(benchmark.reduction);
    operation_.type = benchmark.type;
  }
}

void TransferRank::fill() {
  for (const auto& [memory, salt] : {std::pair<Bytes, int>{window().memory(), window_salt},
                                     {data_, data_salt},
                                     {result_, result_salt}}) {
    const bool real = content_ == Content::real;
    const Image image = image_of(comm_.rank(), real ? memory.size() : 0, salt);
    endpoint_.copy(memory.data(), {real ? image.data() : nullptr, memory.size()});
  }
  comm_.barrier();
}

void TransferRank::call() {
  if (targets_.empty() && is_passive()) return compute_until_stopped();
  for (int left = transfers_per_call_; left > 0; --left) transfer_once();
}

void TransferRank::compute() {
  if (compute_time_ > Duration{} && !origins_.empty()) endpoint_.transport().compute(compute_time_);
}

void TransferRank::compute_until_stopped() {
  if (compute_time_ == Duration{}) return;
  for (const int origin : origins_) {
    Request stop = comm_.irecv({}, origin, stop_tag);
    while (!comm_.test(stop)) {
      compute();
      window().progress();
    }
    comm_.wait(stop);
  }
}

void TransferRank::prepare_next_call() {
  if (compute_time_ > Duration{} && is_passive() && origins_.empty()) {
    comm_.send({}, targets_.front(), stop_tag);
  }
  comm_.barrier();
  if (benchmark_.buffers != Buffers::rewritten) return;
  for (const Bytes memory : {window().memory(), Bytes(data_), Bytes(result_)}) {
    rewrite(endpoint_, memory);
  }
  comm_.barrier();
}

void TransferRank::verify() {
  fill();
  call();
  prepare_next_call();
  window().free();

  const int rank = comm_.rank();
  Image right = image_of(rank, window_bytes(), window_salt);
  Image result = image_of(rank, result_.size(), result_salt);
  for (const int origin : origins_) apply_expected(origin, right, result);
  compare(window().memory(), right, "window");

  if (targets_.empty() || result_.empty()) return;
  // The values fetched from a hot spot depend on the order in which the origins arrive.
  if (transfer_.fetches && pattern_of(benchmark_) == Pattern::hot_spot) return;
  const int target = targets_.front();
  right = image_of(target, roles_.blocks_at(target) * transfer_.block_bytes, window_salt);
  apply_expected(rank, right, result);
  compare(result_, result, "result");
}

TransferRank::Image TransferRank::image_of(int rank, std::size_t bytes, int salt) const {
  std::minstd_rand random(1 + 3 * rank + salt);
  Image image(bytes);
  std::ranges::generate(image, [&] { return static_cast<std::byte>(random() >> 8); });
  if (operation_.type == Type::float32) make_summable<float>(image);
  if (operation_.type == Type::float64) make_summable<double>(image);
  return image;
}

// Computes the expected effect of one call by `origin`, on ordinary memory.
void TransferRank::apply_expected(int origin, Image& window, Image& result) const {
  const Image data = image_of(origin, data_.size(), data_salt);
  rma::Operation whole = operation_;
  whole.target.offset = roles_.block_of(origin) * transfer_.block_bytes;
  whole.data = data;
  whole.result = result;
  const std::vector<rma::Operation> parts = parts_of(whole);
  for (int left = transfers_per_call_; left > 0; --left) {
    for (const rma::Operation& part : parts) {
      std::byte* there = window.data() + part.target.offset;
      std::copy_n(there, part.result.size(), part.result.begin());
      if (part.update == rma::Update::replace) {
        // After a first swap, the word already has the value that later ones would give it.
        std::ranges::copy(part.data, there);
        continue;
      }
      Reduction(benchmark_.reduction)
          .apply(part.type, there, there, part.data.data(), part.bytes());
    }
  }
}

void TransferRank::compare(ConstBytes memory, const Image& right, std::string_view what) const {
  Image found(memory.size());
  endpoint_.copy(found.data(), memory);
  const auto wrong =
      static_cast<std::size_t>(std::ranges::mismatch(found, right).in1 - found.begin());
  if (wrong == found.size()) return;
  throw WrongResult(
      fmt::format("byte {} of the {} of rank {} is {:#x}, not {:#x}", wrong, what, comm_.rank(),
                  std::to_integer<int>(found[wrong]), std::to_integer<int>(right[wrong])),
      memory.data() + wrong);
}

void TransferOp::validate(const Benchmark& benchmark, int ranks) const {
  OneSidedOp::validate(benchmark, ranks);
  const RmaTransfer transfer = transfer_of(benchmark);
  const std::size_t element = size_of(benchmark.type);
  if (transfer.kind == Kind::accumulate && transfer.bytes % element != 0) {
    throw InputError(
        "--bytes: an accumulate of {} takes a multiple of {}, not {}; --type int8 takes any size",
        name_of(benchmark.type, type_names), element, transfer.bytes);
  }
  if ((transfer.kind == Kind::put || transfer.compares) &&
      pattern_of(benchmark) == Pattern::hot_spot) {
    throw InputError("--set pattern: {} to a hot_spot would race; fan_in gives each a block",
                     transfer.compares ? "swaps" : "puts");
  }
  if (pattern_of(benchmark) == Pattern::pingpong && !is_active_target(benchmark)) {
    throw InputError("--set pattern: pingpong needs an operation with sync=fence or sync=pscw");
  }
  if (transfer.block_bytes > max_window_bytes / active_ranks(benchmark, ranks)) {
    throw InputError("--bytes: the window would take more than {}iB",
                     format_size(max_window_bytes));
  }
}

// The check needs two more copies: the actual contents and the expected ones.
std::size_t TransferOp::memory_needed(const Benchmark& benchmark, int rank, int ranks,
                                      std::size_t /*cache_bytes*/) const {
  const RmaTransfer transfer = transfer_of(benchmark);
  return 3 * (OriginsAndTargets(benchmark, ranks).blocks_at(rank) * transfer.block_bytes +
              transfer.bytes);
}

int TransferOp::active_ranks(const Benchmark& benchmark, int ranks) const {
  return is_between_two(benchmark) ? 2 : ranks;
}

bool TransferOp::keeps_time(const Benchmark& benchmark, int rank, int /*ranks*/) const {
  return pattern_of(benchmark) == Pattern::ring || rank != root_of(benchmark);
}

int TransferOp::operations_per_call(const Benchmark& benchmark, int /*ranks*/) const {
  const int turns = pattern_of(benchmark) == Pattern::pingpong ? 2 : 1;
  const RmaTransfer transfer = transfer_of(benchmark);
  return turns * transfers_in_call(benchmark, transfer) * transfer.operations;
}

}  // namespace shmsim::one_sided
