#include "shmsim/tools/tune/derivation.hpp"

#include <algorithm>
#include <bit>

#include "shmsim/algorithms/comm/membership.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "shmsim/scenarios/sweep/workers.hpp"
#include "shmsim/tools/tune/race.hpp"

namespace shmsim {
namespace {

/// An algorithm may call the collectives of earlier stages, and is timed with their derived rules.
/// The barrier separates the timed calls of all others.
const std::vector<std::vector<Collective>>& derivation_stages() {
  using enum Collective;
  static const std::vector<std::vector<Collective>> stages{
      {barrier},
      {scatter, gather, bcast, reduce},
      {exscan, scan, reduce_scatter_block, reduce_scatter, allgather},
      {allreduce, alltoall}};
  return stages;
}

/// shmsim's own algorithms on shared memory, also with values that often beat the defaults. Those
/// of other libraries do not compete: they check no lengths, and some favour rank 0 as the root.
constexpr auto own_choices = std::to_array<std::string_view>(
    {"shm_central", "shm_dissemination", "shm_dissemination:radix=4", "shm_dissemination:radix=8",
     "shm_buffer", "shm_buffer:chunk=8K:buffers=16", "shm_buffer:chunk=128K", "shm_tree",
     "shm_tree:radix=4:chunk=16K", "shm_tree:radix=2:chunk=32K", "shm_partitioned",
     "shm_partitioned:chunk=512K", "cma_throttled", "cma_throttled:throttle=16",
     "cma_throttled:throttle=4096", "cma_exchange", "cma_tree", "cma_tree:radix=2:chunk=64K",
     "cma_partitioned"});

/// A rule also covers more than two ranks, and the uneven blocks of a reduce_scatter. For those
/// blocks a fall-back can be many times slower.
bool suits_a_rule(const Choice& choice) {
  const Algorithm& algorithm = *choice.algorithm;
  if (!algorithm.refuses) return true;
  const Shape shape{.collective = algorithm.collective,
                    .ranks = 4,
                    .bytes = mib,
                    .blocks_vary = algorithm.collective == Collective::reduce_scatter};
  const std::optional<Refusal> refusal = algorithm.refuses(shape, choice.arguments);
  return !refusal || (!refusal->fallback.empty() && !shape.blocks_vary);
}

std::vector<std::string> competitors(const Registry& registry, Collective collective) {
  std::vector<std::string> choices;
  for (const Algorithm* algorithm : registry.algorithms(collective)) {
    if (!algorithm->implementation.needs_shared_memory) choices.emplace_back(algorithm->name);
    for (const std::string_view own : own_choices) {
      if (split(own, ':').front() == algorithm->name) choices.emplace_back(own);
    }
  }
  std::erase_if(choices, [&](const std::string& choice) {
    return !suits_a_rule(registry.parse(collective, choice));
  });
  return choices;
}

/// The rank counts that one simulated count stands for.
struct RankRange {
  int simulated = 0;
  int most = 0;
};

/// Many algorithms favour powers of two, so each has a rule of its own. Another rule covers the
/// counts between two of them. The last is that of the full node, and reaches to twice as many for
/// SMT.
std::vector<RankRange> rank_ranges(Collective collective, int cores) {
  // Twice as many ranks would make an alltoall take longer to simulate than all else together.
  constexpr int most_in_alltoall = 144;
  const int last = collective == Collective::alltoall ? std::min(cores, most_in_alltoall) : cores;
  std::vector<RankRange> ranges;
  for (int power = 2; power <= last; power *= 2) {
    ranges.push_back({power, power});
    if (last > power) ranges.push_back({last < 2 * power ? last : power * 3 / 2, 2 * power - 1});
  }
  ranges.back().most = 2 * cores;
  return ranges;
}

/// Beyond this many ranks, one that is spread over the node has the rules of one that is packed.
constexpr int most_spread_ranks = 16;

std::vector<std::size_t> raced_sizes(Collective collective, std::size_t ranks) {
  if (collective == Collective::barrier) return {0};
  // Beyond this many bytes between all pairs, memory is the limit and simulation is slow.
  constexpr std::size_t most_traffic = std::size_t{1} << 32;
  const bool all_pairs = collective == Collective::allgather || collective == Collective::alltoall;
  const std::size_t largest = all_pairs ? std::min(mib, most_traffic / (ranks * ranks)) : mib;
  std::vector<std::size_t> sizes;
  for (std::size_t bytes = 16; bytes <= largest; bytes *= 4) sizes.push_back(bytes);
  return sizes;
}

/// Derives the table of one collective.
class TableDerivation {
 public:
  TableDerivation(Machine machine, Collective collective, Protocol single_copy)
      : machine_(std::move(machine)), collective_(collective), single_copy_(single_copy) {}

  std::string rules() {
    const int cores = static_cast<int>(machine_.topology().cores.size());
    const Level widest = span_of(series_of(cores, "core"));
    const std::vector<std::string> choices = competitors(registry_, collective_);
    Race packed(choices);
    Race spread(choices);
    Level last_span = Level::core;
    for (const auto& [ranks, most] : rank_ranges(collective_, cores)) {
      const bool skips_counts = most > ranks && std::has_single_bit(static_cast<unsigned>(ranks));
      const std::string counts =
          fmt::format("ranks=..{}{}", most, skips_counts ? " power_of_two" : "");
      const Series series = series_of(ranks, "core");
      const Level span = span_of(series);
      const bool has_both = span < widest && ranks <= most_spread_ranks;
      const std::string spans =
          has_both ? fmt::format(" span=..{}", name_of(span, level_names)) : "";
      add_rule(counts + spans, packed, series, std::exchange(last_span, span) < span);
      if (has_both) add_rule(counts, spread, series_of(ranks, "socket"), false);
    }
    return rules_;
  }

 private:
  static Level span_of(const Series& series) {
    const Placement& placement = *series.configs.front().placement;
    return Spread::of(series.ranks(), [&](int rank) { return placement[rank]; }).span;
  }

  /// The library has the rules so far, which the steps of a composition follow.
  Series series_of(int ranks, const std::string& placement) const {
    const std::string op(name_of(collective_, collective_names));
    Machine machine = machine_;
    DecisionTables tables = machine.tables();
    tables.rules[op] = rules_;
    machine.set_tables(std::move(tables));
    Resolver resolver(registry_, Backend::simulated);
    resolver.define("host", std::move(machine));
    Scenario scenario;
    scenario.set_option("machine", {"host"});
    scenario.set_option("op", {op});
    scenario.set_option("placement", {placement});
    if (single_copy_ == Protocol::xpmem) scenario.set_option("set", {"xpmem=on"});
    scenario.set_numbers("ranks", {static_cast<std::size_t>(ranks)});
    scenario.set_numbers("bytes", {0});
    return {resolver.resolve(scenario), raced_sizes(collective_, ranks)};
  }

  void add_rule(const std::string& condition, Race& race, const Series& series, bool spans_more) {
    SeriesTimer timer(series, Objective::max, Effort::quick);
    const auto format = own_table(series.library().profile());
    const Candidates candidates(series, *format, {}, {});
    rules_ += condition + " -> ";
    for (const auto& [from_bytes, choice] : race.run(timer, candidates, spans_more)) {
      rules_ += from_bytes == 0 ? choice : fmt::format(", {} {}", format_size(from_bytes), choice);
    }
    rules_ += '\n';
  }

  Machine machine_;
  Collective collective_;
  Protocol single_copy_;
  Registry registry_ = built_in_registry();
  std::string rules_ = fmt::format("when nodes=1 {}{}\n", name_of(single_copy_, protocol_names),
                                   tuned_form(collective_));
};

DecisionTables derive_with(Protocol single_copy, Machine machine, int workers,
                           const OnProgress& on_progress) {
  DecisionTables tables{machine.name()};
  if (machine.topology().cores.size() < 2) return tables;
  for (const std::vector<Collective>& stage : derivation_stages()) {
    machine.set_tables(tables);
    const auto derive = [&](std::size_t index) {
      return TableDerivation(machine, stage[index], single_copy).rules();
    };
    const auto count = [&, before = tables.rules.size()](std::size_t done, std::size_t /*total*/) {
      if (on_progress) on_progress(before + done, collective_names.size());
    };
    const auto results = map_in_workers(stage.size(), workers, derive, count);
    for (std::size_t index = 0; index < stage.size(); ++index) {
      const std::string op(name_of(stage[index], collective_names));
      if (!results[index].value) throw RunError("no table for {}: {}", op, results[index].failure);
      tables.rules[op] = *results[index].value;
    }
  }
  return tables;
}

}  // namespace

DecisionTables derive_tables(const Machine& machine, int workers, const OnProgress& on_progress) {
  return derive_with(Protocol::cma, machine, workers, on_progress);
}

DecisionTables derive_xpmem_tables(const Machine& machine, int workers,
                                   const OnProgress& on_progress) {
  DecisionTables tables = derive_with(Protocol::xpmem, machine, workers, on_progress);
  for (const auto& [op, rules] : machine.tables().rules)
    tables.rules[op] += "when nodes=1..\n" + rules;
  return tables;
}

}  // namespace shmsim
