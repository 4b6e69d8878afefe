// What the ranks of a benchmark run, whichever back end runs them.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <span>
#include <string_view>

#include "shmsim/algorithms/registry.hpp"
#include "shmsim/algorithms/rma/policy.hpp"

namespace shmsim {

/// Ordered by family: point-to-point, the collectives in the order of `Collective`, communicator
/// creation, and one-sided operations.
enum class Op : std::uint8_t {
  pingpong,      ///< Between ranks 0 and 1.
  bandwidth,     ///< Windows of messages from rank 0 to rank 1.
  message_rate,  ///< Windows of messages from every other rank to the root.
  barrier,
  bcast,
  reduce,
  allreduce,
  gather,
  scatter,
  allgather,
  alltoall,
  reduce_scatter,
  scan,
  reduce_scatter_block,
  exscan,
  comm_split,
  comm_dup,
  comm_nest,
  put,
  get,
  accumulate,
  fetch_and_op,
  gups,
  strided,
};

struct OpInfo {
  std::string_view name;
  std::string_view bytes;  ///< What `--bytes` means for this operation.
};

inline constexpr std::array op_infos{
    OpInfo{"pingpong", "a message; the time is half a round trip between ranks 0 and 1"},
    OpInfo{"bandwidth", "a message; the time is for one of a stream from rank 0 to rank 1"},
    OpInfo{"message_rate",
           "a message; the time is for one of those that all others stream to the root"},
    OpInfo{"barrier", "unused"},
    OpInfo{"bcast", "the whole vector"},
    OpInfo{"reduce", "the whole vector"},
    OpInfo{"allreduce", "the whole vector"},
    OpInfo{"gather", "the block of one rank"},
    OpInfo{"scatter", "the block of one rank"},
    OpInfo{"allgather", "the block of one rank"},
    OpInfo{"alltoall", "the block from one rank to another"},
    OpInfo{"reduce_scatter", "the whole vector"},
    OpInfo{"scan", "the whole vector"},
    OpInfo{"reduce_scatter_block", "the whole vector, rounded up to equal blocks"},
    OpInfo{"exscan", "the whole vector"},
    OpInfo{"comm_split", "unused"},
    OpInfo{"comm_dup", "unused"},
    OpInfo{"comm_nest", "unused; the time is for log P splits, each of half of the one before"},
    OpInfo{"put", "one operation; the time includes its synchronisation"},
    OpInfo{"get", "one operation; the time includes its synchronisation"},
    OpInfo{"accumulate", "one operation; the time includes its synchronisation"},
    OpInfo{"fetch_and_op", "unused; it takes one element of --type"},
    OpInfo{"gups", "unused; the time is for one random update on one rank"},
    OpInfo{"strided", "all segments of one ARMCI transfer; the time includes its fence"},
};
static_assert(op_infos.size() == static_cast<std::size_t>(Op::strided) + 1);

inline constexpr auto op_names = [] {
  std::array<std::string_view, op_infos.size()> names;
  std::ranges::transform(op_infos, names.begin(), &OpInfo::name);
  return names;
}();
static_assert(std::ranges::equal(collective_names,
                                 std::span(op_names).subspan(static_cast<std::size_t>(Op::barrier),
                                                             collective_names.size())));

/// Returns nothing if `op` is not a collective.
constexpr std::optional<Collective> collective_of(Op op) {
  if (op < Op::barrier || op > Op::exscan) return std::nullopt;
  return static_cast<Collective>(static_cast<int>(op) - static_cast<int>(Op::barrier));
}

constexpr bool is_one_sided(Op op) {
  return op >= Op::put;
}

constexpr Op op_of(Collective collective) {
  return static_cast<Op>(static_cast<int>(collective) + static_cast<int>(Op::barrier));
}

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
  Op op = Op::allreduce;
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
  /// The values given to parameters of the operation's family, by parameter name.
  std::map<std::string_view, std::size_t> settings;

  /// The algorithm in the form that `Comm::run` and `Library::select` take.
  const Choice* choice() const { return algorithm ? &*algorithm : nullptr; }
};

/// Throws InputError if that many ranks cannot run the benchmark: the root is out of range, or the
/// operation's family rejects the case.
void validate(const Benchmark& benchmark, int ranks);

/// The shape of a collective benchmark's call, for testing whether an algorithm applies. `span`,
/// `nodes` and `cma` depend on the placement and the host, and keep their defaults.
Shape shape_of(const Benchmark& benchmark, int ranks);

}  // namespace shmsim
