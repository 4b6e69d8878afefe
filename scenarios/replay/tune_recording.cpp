#include <fmt/format.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/replay/replay.hpp"

namespace shmsim {

Report tune_recording(const Recording& recorded, Scenario scenario, const Registry& registry,
                      TuneOptions options, const OnProgress& on_progress) {
  aim_at(scenario, recorded);
  if (recorded.collectives.empty()) {
    throw InputError("{} has no blocking collective with equal blocks to tune",
                     recorded.directory.string());
  }
  // The lists multiply, and what the application does not use is then left out.
  std::set<std::string> ops;
  std::set<int> ranks;
  std::set<std::size_t> sizes;
  std::set<std::tuple<Op, int, std::size_t>> used;
  for (const auto& [series, recorded_sizes] : recorded.collectives) {
    ops.emplace(name_of(series.first, collective_names));
    ranks.insert(series.second);
    for (const std::size_t bytes : recorded_sizes) {
      const std::size_t whole_elements =
          *sizes.insert(std::max(bytes, size_of(Type::float64))).first;
      used.emplace(op_of(series.first), series.second, whole_elements);
    }
  }
  scenario.set_option("op", {ops.begin(), ops.end()});
  scenario.set_option("ranks", {fmt::to_string(fmt::join(ranks, ","))});
  scenario.set_option("bytes", {fmt::to_string(fmt::join(sizes, ","))});
  options.wanted = [&](const Case& asked) {
    const Op op = asked.benchmark.op;
    return used.contains(
        {op, asked.ranks, op == Op::barrier ? size_of(Type::float64) : asked.benchmark.bytes});
  };

  Report report = tune_scenario(std::move(scenario), registry, options, on_progress);
  std::ranges::copy(recorded.notes(), std::back_inserter(report.notes));
  return report;
}

}  // namespace shmsim
