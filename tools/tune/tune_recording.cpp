#include "shmsim/tools/tune/tune_recording.hpp"

#include <fmt/format.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

constexpr Type tuned_type = Type::float32;

/// Rounds down to whole elements, but to at least one. A rule starts at the size that was tuned, so
/// rounding up would leave the recorded size uncovered.
std::size_t tuned_size(std::size_t bytes) {
  return std::max<std::size_t>(bytes / size_of(tuned_type), 1) * size_of(tuned_type);
}

}  // namespace

Report tune_recording(const Recording& recorded, Scenario scenario, const Registry& registry,
                      TuneOptions options, const OnProgress& on_progress) {
  aim_at(scenario, recorded);
  if (recorded.collectives.empty()) {
    throw InputError("{} has no blocking collective to tune; gatherv and its like are not tuned",
                     recorded.directory.string());
  }
  // The scenario expands these lists to all combinations. `wanted` then drops the combinations that
  // the application does not use.
  std::set<std::string> ops;
  std::set<int> ranks;
  std::set<std::size_t> sizes;
  std::set<std::tuple<Collective, int, std::size_t>> used;
  for (const auto& [series, recorded_sizes] : recorded.collectives) {
    ops.emplace(name_of(series.first, collective_names));
    ranks.insert(series.second);
    for (const std::size_t bytes : recorded_sizes) {
      sizes.insert(tuned_size(bytes));
      used.emplace(series.first, series.second, tuned_size(bytes));
    }
  }
  scenario.set_option("op", {ops.begin(), ops.end()});
  scenario.set_option("type", {std::string(name_of(tuned_type, type_names))});
  scenario.set_option("ranks", {fmt::to_string(fmt::join(ranks, ","))});
  scenario.set_option("bytes", {fmt::to_string(fmt::join(sizes, ","))});
  options.has_all_calls = true;
  options.wanted = [&](const Case& asked) {
    const Collective op = asked.benchmark.op->collective().value();
    return used.contains(
        {op, asked.ranks, op == Collective::barrier ? tuned_size(0) : asked.benchmark.bytes});
  };

  Report report = tune_scenario(std::move(scenario), registry, options, on_progress);
  std::ranges::copy(recorded.notes(), std::back_inserter(report.notes));
  return report;
}

}  // namespace shmsim
