// The benchmarks that create communicators. docs/libraries.md describes them.
#include <algorithm>
#include <array>

#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/benchmark_rank.hpp"

namespace shmsim {
namespace {

enum class CommCall : std::uint8_t { split, dup, nested_splits };
enum class KeyOrder : std::uint8_t { sorted, reversed, equal, random };

constexpr Parameter key_order{.name = "keys",
                              .help = "The order of a split's keys",
                              .preset = "sorted",
                              .kind = Parameter::Kind::word,
                              .words = "sorted|reversed|equal|random"};
constexpr Parameter colours{
    .name = "colours",
    .help = "The communicators that comm_split makes, dealing out the ranks in turn",
    .preset = "1",
    .min = 1};
constexpr Parameter fragmentation{
    .name = "fragmentation",
    .help = "Context ids taken before the first call: the odd on odd ranks, the even on even",
    .preset = "0",
    .max = 60'000};
constexpr Parameter churn{
    .name = "churn",
    .help = "Splits before the first call, into a random half that stays and one that is freed",
    .preset = "0",
    .max = 10'000};
constexpr std::array communicator_parameters{key_order, colours, fragmentation, churn};

/// A pseudo-random number that any rank can compute for any other. It uses SplitMix64's mixer.
int random_for(int rank, std::uint64_t draw) {
  std::uint64_t bits = (draw << 32 | static_cast<std::uint32_t>(rank)) + 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return static_cast<int>(bits >> 33);
}

class CommunicatorRank final : public BenchmarkRank {
 public:
  CommunicatorRank(Comm& comm, const Benchmark& benchmark, CommCall call)
      : BenchmarkRank(comm, benchmark),
        call_(call),
        keys_(word_in<KeyOrder>(benchmark, key_order)),
        colours_(static_cast<int>(value_in(benchmark, colours))) {
    for (std::uint32_t id = 1; id <= value_in(benchmark, fragmentation); ++id) {
      if (id % 2 == comm.rank() % 2U) comm.context_ids().take(id);
    }
    for (std::size_t round = 1; round <= value_in(benchmark, churn); ++round) {
      const int half = random_for(comm.rank(), round) % 2;
      std::unique_ptr<Comm> made = comm.split(half, 0);
      if (half == 0) kept_.push_back(std::move(made));
    }
  }

  void call() override {
    if (call_ == CommCall::dup) return made_.push_back(comm_.dup());
    for (Comm* parent = &comm_; is_split(parent); parent = made_.back().get()) {
      made_.push_back(parent->split(colour_of(*parent, parent->rank()), key_of(parent->rank())));
    }
  }

  void verify() override {
    call();
    const Comm* parent = &comm_;
    for (const std::unique_ptr<Comm>& made : made_) {
      check_members(*parent, made.get());
      parent = made.get();
    }
    prepare_next_call();
  }

 private:
  void prepare_next_call() override { made_.clear(); }

  /// Whether to split `parent`. `comm_nest` keeps splitting the lower half until one rank is left,
  /// like the levels of a multigrid solver.
  bool is_split(const Comm* parent) const {
    return call_ == CommCall::split ? made_.empty() : parent != nullptr && parent->size() > 1;
  }

  int colour_of(const Comm& parent, int rank) const {
    if (call_ == CommCall::nested_splits) return rank < parent.size() / 2 ? 0 : -1;
    return call_ == CommCall::split ? rank % colours_ : 0;
  }

  int key_of(int rank) const {
    if (call_ == CommCall::dup) return 0;
    return std::array{rank, -rank, 0, random_for(rank, 0)}[static_cast<std::size_t>(keys_)];
  }

  void check_members(const Comm& parent, const Comm* made) const {
    const int colour = colour_of(parent, parent.rank());
    std::vector<int> right;
    for (int rank = 0; rank < parent.size() && colour >= 0; ++rank) {
      if (colour_of(parent, rank) == colour) right.push_back(rank);
    }
    std::ranges::sort(right, {}, [&](int rank) { return std::pair(key_of(rank), rank); });
    std::vector<int> found(made != nullptr ? made->size() : 0);
    for (int rank = 0; rank < std::ssize(found); ++rank) {
      found[rank] = parent.group().member(made->group().job_rank(rank));
    }
    if (found == right) return;
    throw RunError(
        "wrong result: rank {} of {} got other ranks than MPI prescribes, or another order",
        parent.rank(), parent.size());
  }

  CommCall call_;
  KeyOrder keys_;
  int colours_;
  std::vector<std::unique_ptr<Comm>> kept_;
  std::vector<std::unique_ptr<Comm>> made_;
};

class CommunicatorOp final : public Op {
 public:
  CommunicatorOp(std::string_view name, CommCall call, std::string_view bytes_help)
      : Op(name, bytes_help), call_(call) {}

  std::unique_ptr<BenchmarkRank> make_rank(Comm& comm, const Benchmark& benchmark,
                                           Content /*content*/,
                                           std::size_t /*cache_bytes*/) const override {
    return std::make_unique<CommunicatorRank>(comm, benchmark, call_);
  }

  std::span<const Parameter> parameters() const override { return communicator_parameters; }
  bool has_size() const override { return false; }
  bool creates_communicators() const override { return true; }

  /// One call consists of many collectives. On a large job it is so long that warm-up matters
  /// little.
  int max_calls(const Benchmark& /*benchmark*/, int ranks) const override {
    return (1 << 12) / ranks;
  }

  ExecutedAlgorithm executed(const Benchmark& /*benchmark*/, const Library& library,
                             const std::vector<CallDetails>& /*details*/) const override {
    const CommCreation& creation = library.creation();
    const std::string_view agreement = name_of(creation.context_id, context_id_method_names);
    if (call_ == CommCall::dup) return {std::string(agreement)};
    return {fmt::format("{}+{}", name_of(creation.sort, sort_names), agreement)};
  }

 private:
  CommCall call_;
};

}  // namespace

std::vector<const Op*> communicator_ops() {
  static const std::vector<CommunicatorOp> table{
      {"comm_split", CommCall::split, "unused"},
      {"comm_dup", CommCall::dup, "unused"},
      {"comm_nest", CommCall::nested_splits,
       "unused; the time is for log P splits, each of half of the one before"},
  };
  return ops_in(table);
}

}  // namespace shmsim
