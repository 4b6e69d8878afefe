#include "shmsim/tools/simulate/shards.hpp"

#include <algorithm>
#include <bit>
#include <queue>
#include <random>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"

namespace shmsim {
namespace {

/// An estimate of the work, in small messages. Only its ordering and order of magnitude matter,
/// since similar cases are spread evenly over the shards.
double cost_of(const Case& asked) {
  constexpr double least = 3'000;  // Even the smallest case sends about this many messages.
  constexpr int usual_calls = 16;
  constexpr double bytes_worth_a_message = 8 * kib;
  const Benchmark& benchmark = asked.benchmark;
  const unsigned ranks = active_ranks(benchmark, asked.ranks);
  const std::optional<Collective> collective = benchmark.op->any_collective();
  const bool all_pairs = collective == Collective::alltoall || collective == Collective::allgather;
  const double messages = static_cast<double>(ranks) * (all_pairs ? ranks : std::bit_width(ranks));
  return least + benchmark.iterations.value_or(usual_calls) * messages *
                     (1 + static_cast<double>(benchmark.bytes) / bytes_worth_a_message);
}

}  // namespace

Shard parse_shard(std::string_view text) {
  const std::vector<std::string_view> sides = split(text, '/');
  if (sides.size() != 2) throw InputError("'{}' is not K/N, such as 2/8", text);
  const auto shards = static_cast<int>(parse_integer(sides[1], 1, max_shards));
  return {static_cast<int>(parse_integer(sides[0], 1, shards)), shards};
}

// Graham's rule: the costliest remaining case goes to the least loaded shard.
std::vector<int> assign_to_shards(const std::vector<Result>& cases, int shards) {
  // Break ties at random. The estimate ignores algorithms, so in the cases' own order one shard
  // might get every case of the slowest algorithm.
  std::mt19937_64 tie_breaker(cases.size());
  std::vector<std::tuple<double, std::uint64_t, std::size_t>> order;
  order.reserve(cases.size());
  for (const Result& one : cases)
    order.emplace_back(cost_of(one.resolved.asked), tie_breaker(), order.size());
  std::ranges::sort(order, std::greater{});

  using Load = std::pair<double, int>;  // A shard's total cost, and its number.
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (int shard = 1; shard <= shards; ++shard) loads.emplace(0, shard);
  std::vector<int> shard_of(cases.size());
  for (const auto& [cost, tie, index] : order) {
    const auto [load, shard] = loads.top();
    loads.pop();
    loads.emplace(load + cost, shard);
    shard_of[index] = shard;
  }
  return shard_of;
}

}  // namespace shmsim
