// What the ranks of a benchmark run, whichever back end runs them.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "shmsim/algorithms/registry.hpp"

namespace shmsim {

/// The point-to-point benchmarks, then the collectives in the order of `Collective`.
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
};
inline constexpr auto op_names = [] {
  constexpr auto first = static_cast<std::size_t>(Op::barrier);
  std::array<std::string_view, first + collective_names.size()> names{"pingpong", "bandwidth",
                                                                      "message_rate"};
  std::ranges::copy(collective_names, names.begin() + first);
  return names;
}();
static_assert(op_names.size() == static_cast<std::size_t>(Op::scan) + 1,
              "a new collective needs its value in Op");

/// Nothing for a point-to-point benchmark.
constexpr std::optional<Collective> collective_of(Op op) {
  if (op < Op::barrier) return std::nullopt;
  return static_cast<Collective>(static_cast<int>(op) - static_cast<int>(Op::barrier));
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
  cold,       ///< Each call takes other buffers, which have left the caches.
};
inline constexpr std::array<std::string_view, 3> buffers_names{"reused", "rewritten", "cold"};

inline constexpr int max_iterations = 100'000'000;

struct Benchmark {
  Op op = Op::allreduce;
  /// Absent for the library's own choice, and for point to point.
  std::optional<Choice> algorithm;
  /// As OSU counts them: a message, a whole vector, or the block of one rank.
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

  /// As `Comm::run` and `Library::select` take it.
  const Choice* choice() const { return algorithm ? &*algorithm : nullptr; }
};

/// Throws InputError if that many ranks cannot run the benchmark: they are too few, the root is not
/// among them, or the size of a reduction is not a whole number of elements. An operation that only
/// moves data takes any size, and counts it in bytes if the type does not divide it.
void validate(const Benchmark& benchmark, int ranks);

/// The shape of a collective benchmark's call, with which to ask whether an algorithm applies. What
/// depends on the placement and the host, `span` and `cma`, is left at its default.
Shape shape_of(const Benchmark& benchmark, int ranks);

}  // namespace shmsim
