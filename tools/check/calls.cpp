#include "shmsim/tools/check/calls.hpp"

#include <random>

#include <fmt/core.h>

#include "shmsim/scenarios/benchmarks/benchmark_rank.hpp"
#include "shmsim/scenarios/benchmarks/block_sizes.hpp"
#include "shmsim/scenarios/benchmarks/overlap.hpp"
#include "shmsim/scenarios/cases/op_groups.hpp"
#include "shmsim/tools/check/traffic.hpp"
#include "shmsim/tools/check/trials.hpp"

namespace shmsim {
namespace {

/// Enough calls for one plan to wrap around a ring of 16 flags or slots.
constexpr std::size_t collective_calls = 24;
constexpr std::size_t exchanges = 4;

template <class Value>
Value one_of(const std::vector<Value>& values, Value otherwise, std::mt19937_64& random) {
  return values.empty() ? otherwise : values[random() % values.size()];
}

void narrow(CallSpec& problem, const AllowedValues& allowed, std::mt19937_64& random) {
  problem.root = one_of(allowed.roots, problem.root, random);
  if (!allowed.reductions.empty()) {
    problem.reduction = one_of(allowed.reductions, Operator::sum, random);
  }
  if (allowed.sizes.empty() && allowed.types.empty()) return;
  if (!problem.reduction.built_in()) problem.reduction = Operator::sum;
  problem.bytes = one_of(allowed.sizes, problem.bytes, random);
  if (allowed.types.empty() && problem.bytes % size_of(problem.type) != 0)
    problem.type = Type::int8;
  problem.type = one_of(allowed.types, problem.type, random);
  problem.bytes -= problem.bytes % size_of(problem.type);
  problem.margin -= problem.margin % size_of(problem.type);
  problem.block_bytes = nullptr;
}

/// Makes the call a vector form, if it is not one already.
void vary_blocks(CallSpec& problem, int ranks, std::mt19937_64& random) {
  if (problem.block_bytes) return;
  const auto sizes = static_cast<BlockSizes>(random() % block_sizes.word_list().size());
  problem.block_bytes = blocks_with_mean(sizes, problem.bytes, ranks);
  // In place, each pair of ranks would need blocks of one size.
  if (problem.collective == Collective::alltoall) problem.in_place = false;
}

std::vector<CheckedCall> draw_collectives(const ResolvedCase& resolved,
                                          const AllowedValues& allowed, std::mt19937_64& random) {
  const Case& asked = resolved.asked;
  const std::optional<Choice>& choice = asked.benchmark.algorithm;
  const Collective collective = asked.benchmark.op->collective().value();
  const std::uint64_t seed = random();
  const Library& library = *resolved.library;
  const bool has_arguments = choice && asked.algorithm.text.find(':') != std::string::npos;
  const std::vector<Trial> all =
      has_arguments
          ? trials_of(library, *choice, asked.ranks, seed)
          : trials_of(library, collective, choice ? choice->algorithm : nullptr, asked.ranks, seed);

  // Most calls use one choice. Each choice has its own plan, and a plan reuses its memory only
  // after many calls.
  const std::optional<Choice> favoured = all[random() % all.size()].choice;
  std::vector<CheckedCall> calls;
  while (calls.size() < collective_calls) {
    Trial trial = all[random() % all.size()];
    if (trial.choice != favoured && random() % 8 > 0) continue;
    narrow(trial.problem, allowed, random);
    if (asked.benchmark.op->has_varying_blocks()) vary_blocks(trial.problem, asked.ranks, random);
    const auto make = [trial, values = static_cast<std::uint32_t>(random())](Comm& comm) {
      const Algorithm* ran = run_trial(comm, trial, values);
      return ran != nullptr && (!trial.choice || ran == trial.choice->algorithm);
    };
    calls.push_back({describe(trial), trial.problem.bytes, make});
  }
  return calls;
}

/// As in OSU's benchmarks, the root of `message_rate` receives all messages into one buffer.
/// Senders that wrote there themselves would race.
std::size_t most_bytes_without_overlap(const ResolvedCase& resolved) {
  const Messaging& messaging = resolved.library->messaging();
  const bool senders_write =
      messaging.rendezvous == Rendezvous::write || messaging.rendezvous == Rendezvous::both;
  const bool share_buffer = resolved.asked.benchmark.op->name() == "message_rate";
  return senders_write && share_buffer ? messaging.eager_limit : SIZE_MAX;
}

/// For an operation that is not a blocking collective, the calls run its benchmark at sizes on both
/// sides of the protocol thresholds. Random traffic follows a point-to-point benchmark.
std::vector<CheckedCall> draw_exchanges(const ResolvedCase& resolved, const AllowedValues& allowed,
                                        std::mt19937_64& random) {
  std::vector<std::size_t> sizes{0, 1, 8};
  for (const std::size_t threshold : thresholds_of(resolved.library->messaging())) {
    sizes.insert(sizes.end(), {threshold, threshold + 1, 2 * threshold + 1});
  }
  std::vector<CheckedCall> calls;
  while (calls.size() < exchanges) {
    const int ranks = resolved.asked.ranks;
    Benchmark benchmark = resolved.asked.benchmark;
    benchmark.bytes = one_of(allowed.sizes, one_of(sizes, sizes[0], random), random);
    benchmark.bytes = std::min(benchmark.bytes, most_bytes_without_overlap(resolved));
    benchmark.root = one_of(allowed.roots, static_cast<int>(random() % ranks), random);
    benchmark.method = Method::back_to_back;
    // By default, gups makes a few updates on a table so small that they collide.
    benchmark.parameters.insert({{"table", 64}, {"updates", 96}});
    if (benchmark.op->is_nonblocking()) {
      // The schedule then advances in its start, in tests and in the wait.
      benchmark.parameters.insert({{test_calls.name, 2}, {block_sizes.name, random() % 3}});
      benchmark.computation.assign(ranks, nanoseconds(500));
    }
    const auto make = [benchmark](Comm& comm) {
      const auto rank = start_benchmark(comm, benchmark, Content::real, 0);
      rank->call();
      rank->between_calls();
      rank->verify();
      return true;
    };
    calls.push_back({benchmark.op->has_size() ? fmt::format("messages of {} bytes", benchmark.bytes)
                                              : "the benchmark",
                     benchmark.bytes * operations_per_call(benchmark, ranks), make});
  }
  if (group_of(*resolved.asked.benchmark.op) != OpGroup::point_to_point) return calls;
  for (const Sources sources : {Sources::named, Sources::any}) {
    calls.push_back(draw_traffic(resolved.library->messaging(), resolved.asked.ranks,
                                 allowed.sizes.empty() ? sizes : allowed.sizes, sources, random));
  }
  return calls;
}

}  // namespace

std::vector<CheckedCall> draw_calls(const ResolvedCase& resolved, const AllowedValues& allowed,
                                    std::uint64_t seed) {
  std::mt19937_64 random(seed);
  return resolved.asked.benchmark.op->collective() ? draw_collectives(resolved, allowed, random)
                                                   : draw_exchanges(resolved, allowed, random);
}

}  // namespace shmsim
