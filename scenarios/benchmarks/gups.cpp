// HPC Challenge's RandomAccess: each rank XORs random numbers into random words of one table.
#include <algorithm>
#include <numeric>
#include <random>

#include <fmt/core.h>

#include "shmsim/scenarios/benchmarks/one_sided.hpp"
#include "shmsim/scenarios/benchmarks/payload.hpp"

namespace shmsim {
namespace one_sided {
namespace {

enum class UpdateMethod : std::uint8_t { accumulate, get_put };

constexpr Parameter table_size{.name = "table",
                               .help = "Words of 8 bytes in the table of gups, over all ranks",
                               .preset = "256K",
                               .min = 1,
                               .max = 16 * gib};
constexpr Parameter update_count{.name = "updates",
                                 .help = "Updates in one call of gups, over all ranks",
                                 .preset = "4096",
                                 .min = 1,
                                 .max = gib};
constexpr Parameter update_method{.name = "update",
                                  .help = "How gups updates a word",
                                  .preset = "accumulate",
                                  .kind = Parameter::Kind::word,
                                  .words = "accumulate|get_put"};
constexpr Parameter batch_size{
    .name = "batch",
    .help = "Updates that a rank has under way at once; HPCC allows 1024",
    .preset = "64",
    .min = 1,
    .max = 1024};
constexpr std::array gups_parameters{table_size,    update_count, update_method, batch_size,
                                     window_flavor, sync,         compute_ns};

/// The cost of generating a random number and locating its word.
constexpr Cycles cycles_per_random_number{12};

std::size_t share_of(const Benchmark& benchmark, const Parameter& total, int ranks) {
  return divide_up(value_in(benchmark, total), ranks);
}

/// HPCC's shift-register generator. Each rank starts from a different state.
class RandomStream {
 public:
  explicit RandomStream(int rank) : state_(std::mt19937_64(rank)()) {}

  std::uint64_t next() { return state_ = state_ << 1 ^ (state_ >> 63) * 7; }

 private:
  std::uint64_t state_;
};

std::vector<int> all_ranks(const Comm& comm) {
  std::vector<int> ranks(comm.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  return ranks;
}

class GupsRank final : public BenchmarkRank {
 public:
  GupsRank(Comm& comm, const Benchmark& benchmark, Content content)
      : BenchmarkRank(comm, benchmark),
        content_(content),
        table_words_(value_in(benchmark, table_size)),
        own_words_(share_of(benchmark, table_size, comm.size())),
        own_updates_(share_of(benchmark, update_count, comm.size())),
        batch_(value_in(benchmark, batch_size)),
        accumulates_(word_in<UpdateMethod>(benchmark, update_method) == UpdateMethod::accumulate),
        compute_time_(compute_time_of(benchmark)),
        stream_(comm.rank()),
        operands_(endpoint_, batch_ * sizeof(Word), content),
        fetched_(endpoint_, batch_ * sizeof(Word), content),
        epochs_(comm, benchmark, own_words_ * sizeof(Word), content, all_ranks(comm),
                all_ranks(comm)) {
    reset();
  }

  void call() override {
    for (std::size_t done = 0; done < own_updates_; done += batch_) {
      generate_batch(std::min(batch_, own_updates_ - done));
      if (accumulates_) {
        accumulate();
      } else {
        get_and_put();
      }
    }
  }

  // As HPCC does: every update is applied once more, in order, which must restore the table.
  void verify() override {
    reset();
    call();
    window().free();
    std::vector<std::uint64_t> words(own_words_);
    endpoint_.copy(std::as_writable_bytes(std::span(words)).data(), window().memory());
    const std::vector<std::uint32_t> updates = undo_updates(words);
    const std::vector<std::uint64_t> right = initial_words();
    checked_updates_ = own_updates_;
    for (std::size_t index = 0; index < own_words_; ++index) {
      if (words[index] == right[index]) continue;
      ++lost_updates_;
      if (!accumulates_ && updates[index] > 1) continue;
      throw WrongResult(fmt::format("word {} of the table is wrong after {} update(s)",
                                    right[index], updates[index]));
    }
  }

  CallDetails details() const override {
    return {.operations = window().last_operations(),
            .checked_updates = checked_updates_,
            .lost_updates = lost_updates_};
  }

 private:
  void prepare_next_call() override { comm_.barrier(); }
  rma::Window& window() const { return epochs_.window(); }

  rma::Target target_of(std::uint64_t number) const {
    const std::size_t index = number % table_words_;
    return {static_cast<int>(index / own_words_), index % own_words_ * sizeof(Word)};
  }

  std::vector<std::uint64_t> initial_words() const {
    std::vector<std::uint64_t> words(own_words_);
    std::iota(words.begin(), words.end(), comm_.rank() * own_words_);
    return words;
  }

  void reset() {
    const Bytes memory = window().memory();
    if (content_ == Content::real) {
      const std::vector<std::uint64_t> words = initial_words();
      endpoint_.copy(memory.data(), std::as_bytes(std::span(words)));
    } else {
      endpoint_.copy(memory.data(), {static_cast<std::byte*>(nullptr), memory.size()});
    }
    stream_ = RandomStream(comm_.rank());
    comm_.barrier();
  }

  void generate_batch(std::size_t count) {
    numbers_.resize(count);
    std::ranges::generate(numbers_, [&] { return stream_.next(); });
    endpoint_.copy(operands_.data(), std::as_bytes(std::span(numbers_)));
  }

  /// Runs one epoch, which calls `issue(word of the buffer, target)` for each number of the batch.
  template <class Issue>
  void for_each_update(Bytes buffer, Issue issue) {
    epochs_.open();
    for (std::size_t index = 0; index < numbers_.size(); ++index) {
      endpoint_.transport().charge(cycles_per_random_number);
      issue(buffer.subspan(index * sizeof(Word), sizeof(Word)), target_of(numbers_[index]));
    }
    if (compute_time_ > Duration{}) endpoint_.transport().compute(compute_time_);
    epochs_.close();
  }

  void accumulate() {
    for_each_update(operands_, [&](Bytes operand, rma::Target target) {
      window().accumulate(operand, target, Type::int64, rma::Update::bit_xor);
    });
  }

  void get_and_put() {
    for_each_update(fetched_,
                    [&](Bytes value, rma::Target target) { window().get(value, target); });
    const Bytes values = fetched_.first(numbers_.size() * sizeof(Word));
    endpoint_.combine(values.data(), values, operands_.first(values.size()), Type::int64,
                      rma::reduction_of(rma::Update::bit_xor));
    for_each_update(fetched_,
                    [&](Bytes value, rma::Target target) { window().put(value, target); });
  }

  /// Applies again every rank's updates to this rank's words, which undoes them. Returns the number
  /// of updates to each word.
  std::vector<std::uint32_t> undo_updates(std::vector<std::uint64_t>& words) const {
    std::vector<std::uint32_t> updates(words.size());
    for (int origin = 0; origin < comm_.size(); ++origin) {
      RandomStream stream(origin);
      for (std::size_t left = own_updates_; left > 0; --left) {
        const std::uint64_t number = stream.next();
        const auto [rank, offset] = target_of(number);
        if (rank != comm_.rank()) continue;
        words[offset / sizeof(Word)] ^= number;
        ++updates[offset / sizeof(Word)];
      }
    }
    return updates;
  }

  Content content_;
  std::size_t table_words_;
  std::size_t own_words_;
  std::size_t own_updates_;
  std::size_t batch_;
  bool accumulates_;
  Duration compute_time_;
  RandomStream stream_;
  std::vector<std::uint64_t> numbers_;
  PrivateBlock operands_;
  PrivateBlock fetched_;
  WindowEpochs epochs_;
  std::size_t checked_updates_ = 0;
  std::size_t lost_updates_ = 0;
};

class GupsOp final : public OneSidedOp {
 public:
  using OneSidedOp::OneSidedOp;

  std::unique_ptr<BenchmarkRank> make_rank(Comm& comm, const Benchmark& benchmark, Content content,
                                           std::size_t /*cache_bytes*/) const override {
    return std::make_unique<GupsRank>(comm, benchmark, content);
  }

  std::span<const Parameter> parameters() const override { return gups_parameters; }
  bool has_size() const override { return false; }

  /// The table, and the copies that its check needs.
  std::size_t memory_needed(const Benchmark& benchmark, int /*rank*/, int ranks,
                            std::size_t /*cache_bytes*/) const override {
    return 4 * share_of(benchmark, table_size, ranks) * sizeof(Word);
  }

  int operations_per_call(const Benchmark& benchmark, int ranks) const override {
    return static_cast<int>(share_of(benchmark, update_count, ranks));
  }

  int max_calls(const Benchmark& benchmark, int ranks) const override {
    const std::size_t updates = share_of(benchmark, update_count, ranks) * ranks;
    return std::max(1, static_cast<int>((1U << 20) / updates));
  }
};

}  // namespace
}  // namespace one_sided

std::vector<const Op*> gups_ops() {
  static const std::vector<one_sided::GupsOp> table{
      {"gups", "unused; the time is for one random update on one rank"},
  };
  return ops_in(table);
}

}  // namespace shmsim
