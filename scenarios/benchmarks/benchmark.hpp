// A benchmark is an operation (`Op`) with its options (`Benchmark`). Each rank that takes part runs
// it through a `BenchmarkRank`, on either back end. docs/usage.md describes the method.
//
// Related operations share a source file in this folder, which ends with their table. A new
// operation is a row there.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/config/one_sided.hpp"
#include "shmsim/algorithms/registry.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim {

class BenchmarkRank;
class Library;
class Op;
struct CallDetails;

/// All operations, in the order of listings.
std::span<const Op* const> all_ops();
std::vector<std::string_view> op_names();
/// Throws InputError, with a suggestion, if there is no such operation.
const Op* find_op(std::string_view name);
/// The operation's index in `all_ops()`, for sorting.
std::size_t position_of(const Op* op);

enum class Method : std::uint8_t {
  osu,           ///< Each collective call is timed alone, after an untimed barrier.
  back_to_back,  ///< Nothing separates the calls.
};
inline constexpr std::array<std::string_view, 2> method_names{"osu", "back-to-back"};

/// What happens to the buffers between calls, outside the timed region.
enum class Buffers : std::uint8_t {
  reused,     ///< Nothing, as in OSU's benchmarks.
  rewritten,  ///< Each rank writes its input anew and reads its output, as an application would.
  cold,       ///< Each call uses different buffers, which are no longer cached.
};
inline constexpr std::array<std::string_view, 3> buffers_names{"reused", "rewritten", "cold"};

inline constexpr int max_iterations = 100'000'000;

struct Benchmark {
  const Op* op = find_op("allreduce");
  /// Absent if the library chooses, or if the operation is not a collective.
  std::optional<Choice> algorithm;
  /// The path that `--algorithm` selects for a one-sided operation.
  std::optional<rma::Path> path;
  /// The size as OSU defines it: of a message, a whole vector, or the block of one rank.
  std::size_t bytes = 0;
  Type type = Type::float32;
  Operator reduction = Operator::sum;
  int root = 0;
  Method method = Method::osu;
  Buffers buffers = Buffers::reused;
  /// Timed calls, from 1 to `max_iterations`. If absent, the back end chooses.
  std::optional<int> iterations;
  /// Whether a simulation moves real payload and checks it. A native run always does.
  bool verify = false;
  /// The values given to the operation's parameters, by name.
  std::map<std::string_view, std::size_t> parameters;
  /// The seed of the ranks' delays, if `skew_ns` is set.
  std::uint64_t seed = 1;
  /// How long each rank computes during a non-blocking call. A measurement fills this in.
  std::vector<Duration> computation;

  /// The algorithm in the form that `Comm::run` and `Library::select` take.
  const Choice* choice() const { return algorithm ? &*algorithm : nullptr; }
};

/// The algorithm or path that executed, after the library's choices and fall-backs.
struct ExecutedAlgorithm {
  std::string name;
  bool extrapolated = false;
  std::vector<std::string> reasons;  ///< For `explain`, a line each.
};

/// An operation that `--op` names, with the rules for timing it. There is one object for each.
class Op {
 public:
  Op(std::string_view name, std::string_view bytes_help) : name_(name), bytes_help_(bytes_help) {}
  virtual ~Op() = default;

  std::string_view name() const { return name_; }
  /// What `--bytes` means for this operation.
  std::string_view bytes_help() const { return bytes_help_; }
  /// Whether `--bytes` applies to the operation.
  virtual bool has_size() const { return true; }
  /// The collective that the operation calls in any form: blocking or not, with any blocks.
  virtual std::optional<Collective> any_collective() const { return std::nullopt; }
  /// The same if the call blocks, so that the library's rules and settings select its algorithm.
  std::optional<Collective> collective() const {
    return is_nonblocking() ? std::nullopt : any_collective();
  }
  virtual bool is_nonblocking() const { return false; }
  /// Whether it is a vector form, such as gatherv.
  virtual bool has_varying_blocks() const { return false; }
  /// Commands take only the basic operations by default. The others vary a basic one, and the
  /// presets were compared with no measurement of them.
  virtual bool is_basic() const { return true; }
  /// Whether it times a stream, so that `bytes` divided by its time is a bandwidth.
  virtual bool is_stream() const { return false; }
  virtual bool is_one_sided() const { return false; }
  virtual bool creates_communicators() const { return false; }
  /// The parameters that `--set` can change.
  virtual std::span<const Parameter> parameters() const { return {}; }

  /// Throws InputError if that many ranks cannot run the benchmark.
  virtual void validate(const Benchmark& /*benchmark*/, int /*ranks*/) const {}
  /// The bytes of a rank's send and receive buffers.
  virtual std::size_t buffer_bytes(const Benchmark& /*benchmark*/, int /*rank*/,
                                   int /*ranks*/) const {
    return 0;
  }
  /// The bytes of private memory that a rank needs.
  virtual std::size_t memory_needed(const Benchmark& /*benchmark*/, int /*rank*/, int /*ranks*/,
                                    std::size_t /*cache_bytes*/) const {
    return 0;
  }

  /// How many ranks take part, starting from rank 0. The job's other ranks stay idle.
  virtual int active_ranks(const Benchmark& /*benchmark*/, int ranks) const { return ranks; }
  /// Whether this rank's times enter the result.
  virtual bool keeps_time(const Benchmark& /*benchmark*/, int /*rank*/, int /*ranks*/) const {
    return true;
  }
  /// The time of a call is divided by this number.
  virtual int operations_per_call(const Benchmark& /*benchmark*/, int /*ranks*/) const { return 1; }
  /// Whether the calls keep the ranks in step, so that no barrier need separate them.
  virtual bool synchronises_ranks(const Benchmark& /*benchmark*/) const { return false; }
  /// The most calls to spend on warm-up, and again on timing. It bounds the cost of a large job.
  virtual int max_calls(const Benchmark& /*benchmark*/, int ranks) const {
    return std::max(4, (1 << 19) / ranks);
  }

  /// Use `start_benchmark`, which calls this.
  virtual std::unique_ptr<BenchmarkRank> make_rank(Comm& comm, const Benchmark& benchmark,
                                                   Content content,
                                                   std::size_t cache_bytes) const = 0;
  virtual ExecutedAlgorithm executed(const Benchmark& /*benchmark*/, const Library& /*library*/,
                                     const std::vector<CallDetails>& /*of_each_rank*/) const {
    return {};
  }

 private:
  std::string_view name_;
  std::string_view bytes_help_;
};

/// Throws InputError if the root is out of range, or the operation cannot run on that many ranks.
void validate(const Benchmark& benchmark, int ranks);

// Short forms of the operation's functions.

inline int active_ranks(const Benchmark& benchmark, int ranks) {
  return benchmark.op->active_ranks(benchmark, ranks);
}
inline bool keeps_time(const Benchmark& benchmark, int rank, int ranks) {
  return benchmark.op->keeps_time(benchmark, rank, ranks);
}
inline int operations_per_call(const Benchmark& benchmark, int ranks) {
  return benchmark.op->operations_per_call(benchmark, ranks);
}
inline std::size_t memory_needed(const Benchmark& benchmark, int rank, int ranks,
                                 std::size_t cache_bytes) {
  return benchmark.op->memory_needed(benchmark, rank, ranks, cache_bytes);
}

/// The shape of a collective benchmark's call, for testing whether an algorithm applies. `span`,
/// `nodes` and `cma` depend on the placement and the host, and keep their defaults.
Shape shape_of(const Benchmark& benchmark, int ranks);

/// Whether a non-blocking call can run the algorithm. It could not pause in a spin on shared
/// memory.
inline bool can_be_schedule(const Algorithm& algorithm) {
  return !algorithm.implementation.needs_shared_memory && !has_steps(algorithm);
}

/// The algorithms that `--algorithm` can name for a collective operation.
std::vector<const Algorithm*> algorithms_of(const Op& op, const Registry& registry);

inline constexpr Parameter compute_ns{
    .name = "compute_ns",
    .help =
        "How long a one-sided target computes at a time, or a rank during a non-blocking "
        "call; there, unless set, as long as the call takes alone",
    .preset = "0",
    .max = 1'000'000'000};

/// The parameters of all operations, each once.
std::span<const Parameter> benchmark_parameters();

/// The value that the benchmark gives the parameter, or else the parameter's default.
std::size_t value_in(const Benchmark& benchmark, const Parameter& parameter);

/// The same for a parameter whose values are words. They must be in the order of `Enum`.
template <class Enum>
Enum word_in(const Benchmark& benchmark, const Parameter& parameter) {
  return static_cast<Enum>(value_in(benchmark, parameter));
}

inline Duration compute_time_of(const Benchmark& benchmark) {
  return nanoseconds(static_cast<double>(value_in(benchmark, compute_ns)));
}

}  // namespace shmsim
