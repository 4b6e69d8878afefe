#include "shmsim/tools/replay/compute_replay.hpp"

#include <ranges>

#include "shmsim/models/machine/placement.hpp"
#include "shmsim/sim/transport.hpp"

namespace shmsim {
namespace {

/// The hardware threads that the placement gives each rank.
Bindings bindings_in_case(const ResolvedCase& resolved) {
  const Case& asked = resolved.asked;
  const Topology& topology = resolved.machine->topology();
  const std::vector<int> counts = cores_per_rank(asked.placement.text, asked.ranks);
  if (asked.nodes == 1 && std::ranges::max(counts) > 1) {
    return bind_ranks(topology, asked.placement.text, asked.ranks,
                      asked.placement.source->directory);
  }
  // On several nodes only a rank's first core is known. Every policy puts the others after it.
  const Bindings cores = core_bindings(topology.threads);
  Bindings bindings;
  for (const Location& first : *resolved.placement) {
    const int count = counts[bindings.size()];
    Binding& binding = bindings.emplace_back(1, first.thread);
    for (int next = 1; next < count; ++next) {
      binding.push_back(cores[(first.core + next) % cores.size()].front());
    }
  }
  return bindings;
}

}  // namespace

std::vector<RankCores> cores_of_ranks(const Recording& recorded, const ResolvedCase& resolved) {
  const Topology& topology = resolved.machine->topology();
  const Bindings bindings = bindings_in_case(resolved);
  std::vector<RankCores> ranks(bindings.size());
  // By node, and by L3 or core.
  std::map<std::pair<int, int>, int> threads_of_l3;
  std::map<std::pair<int, int>, int> threads_of_core;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const std::size_t threads = std::max<std::size_t>(recorded.definitions.ranks[rank].threads, 1);
    ranks[rank].threads = static_cast<std::int64_t>(threads);
    for (const int thread : bindings[rank] | std::views::take(threads)) {
      Location& at = ranks[rank].cores.emplace_back(topology.threads[thread].location);
      at.node = (*resolved.placement)[rank].node;
      ++threads_of_l3[{at.node, at.l3}];
      ++threads_of_core[{at.node, at.core}];
    }
  }
  for (auto& [cores, caches, threads] : ranks) {
    for (const Location& at : cores) {
      const double l2 = static_cast<double>(topology.cores[at.core].l2_bytes) /
                        threads_of_core[{at.node, at.core}];
      const double l3 =
          static_cast<double>(topology.l3_bytes[at.l3]) / threads_of_l3[{at.node, at.l3}];
      caches.own_bytes += std::max(l2, RankCaches::least_bytes_of_core);
      caches.all_bytes += std::max(l2 + l3, RankCaches::least_bytes_of_core);
    }
  }
  return ranks;
}

ComputeReplay::ComputeReplay(AnyTransport& transport, const TrafficProfile& profile,
                             const RankCores& place, const ReplayOptions& options,
                             ComputeTotals& totals)
    : transport_(transport),
      profile_(profile),
      place_(place),
      options_(options),
      totals_(totals),
      engine_(*transport.target<sim::Transport>(), place.cores) {}

const TrafficRates& ComputeReplay::rates_of(const Event& event) {
  const auto kind = recording::StretchKind::of(event.function, event.compute);
  const auto [known, is_new] = rates_.try_emplace(kind);
  if (is_new) known->second = profile_.rates(kind, place_.caches, options_.traffic);
  return known->second;
}

void ComputeReplay::pause_before(const Event& event) {
  const auto left = std::exchange(last_left_, event.left).value_or(event.entered);
  const Duration pause = std::max<Duration>(event.entered - left - event.compute, {});
  transport_.compute(pause);
  totals_.seconds += in_seconds(pause);
}

void ComputeReplay::begin(const Event& event) {
  if (options_.keeps_pauses) pause_before(event);
  began_ = transport_.now();
  const StretchTraffic traffic = rates_of(event).in(event);
  // A stretch that was not measured is taken to keep all of the rank's threads busy.
  const Duration total =
      event.thread_time.count() > 0 ? event.thread_time : event.compute * place_.threads;
  work_ = {.longest = scaled(event.compute, 1 / options_.speed),
           .total = scaled(total, 1 / options_.speed),
           .touched_bytes = traffic.touched_bytes,
           .l3_bytes = std::max(0.0, traffic.moved_bytes - traffic.memory_bytes),
           .memory_bytes = traffic.memory_bytes};
  engine_.fill_caches(work_);
}

void ComputeReplay::call(const Event& event) {
  const auto is_collective = [](const Action& action) {
    return action.kind == Action::Kind::collective || action.kind == Action::Kind::start_collective;
  };
  engine_.enter_library(event.function, std::ranges::any_of(event.actions, is_collective));
}

void ComputeReplay::complete() {
  totals_.stalled_s += in_seconds(engine_.run(work_, began_));
  totals_.seconds += in_seconds(transport_.now() - began_);
  totals_.memory_bytes += work_.memory_bytes;
}

}  // namespace shmsim
