// Compares the choice of shmsim's own library with the best built-in algorithm, in random cases on
// each preset. All times are predictions.
#include <cmath>
#include <random>

#include <fmt/format.h>

#include "command.hpp"
#include "comparisons.hpp"
#include "shmsim/algorithms/call.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/models/machine/machine.hpp"

namespace shmsim::bench {
namespace {

constexpr int cases_in_round = 12;
constexpr double near_best = 1.15;
constexpr double far_from_best = 1.5;
constexpr double allowed_fall = 1.1;

struct Tally {
  void print(std::string_view name) const {
    const auto above = [](const Samples& values, double bound) {
      return std::ranges::count_if(values, [&](double value) { return value > bound; });
    };
    const auto cases = std::ssize(lags);
    fmt::print("| {} | {} | {}% | {} | {:.2f} | {} | {:.2f} |\n", name, cases,
               100 * (cases - above(lags, near_best)) / cases, above(lags, far_from_best),
               std::ranges::max(lags), above(falls, allowed_fall), std::ranges::max(falls));
  }

  Samples lags;   ///< The time of `auto` divided by the best.
  Samples falls;  ///< Its time for fewer bytes, divided by its time.
};

/// Draws evenly on a logarithmic scale.
std::size_t draw(double least, double most, std::mt19937_64& random) {
  return std::lround(least * std::pow(most / least, std::generate_canonical<double, 53>(random)));
}

void compare_one(std::string_view machine, std::string_view op, std::mt19937_64& random,
                 Tally& tally) {
  const auto cores = static_cast<double>(load_machine(machine).topology().cores.size());
  const std::size_t ranks = draw(2, cores, random);
  // Some algorithms for all pairs would take minutes to simulate with longer blocks.
  constexpr std::size_t most_work = std::size_t{1} << 31;
  std::size_t most_bytes = mib;
  if (op == "alltoall") most_bytes = most_work / (ranks * ranks * ranks);
  if (op == "allgather" || op.starts_with("reduce_scatter"))
    most_bytes = most_work / (ranks * ranks);
  const std::size_t bytes = 8 * draw(1, static_cast<double>(std::min(most_bytes, mib)) / 8, random);
  const auto simulate = [&](std::string_view algorithms, std::size_t size) {
    return run_shmsim(SHMSIM,
                      {"simulate", fmt::format("--machine={}", machine), fmt::format("--op={}", op),
                       fmt::format("--ranks={}", ranks), fmt::format("--bytes={}", size),
                       fmt::format("--algorithm={}", algorithms)})
        .rows;
  };
  const auto time_of = [](const Row& row) { return parse_number(row.at("max_us")); };
  const Row own = simulate("auto", bytes).front();
  const Row best = std::ranges::min(simulate("all", bytes), {}, time_of);
  tally.lags.push_back(time_of(own) / time_of(best));
  tally.falls.push_back(time_of(simulate("auto", (bytes / 16 + 1) * 8).front()) / time_of(own));
  if (tally.lags.back() <= near_best && tally.falls.back() <= allowed_fall) return;
  fmt::print(
      "{}, {} of {} bytes on {} ranks: {} takes {:.2f} times as long as {}, and {:.2f} times as "
      "long for half the size\n",
      machine, op, bytes, ranks, own.at("ran"), tally.lags.back(), best.at("algorithm"),
      tally.falls.back());
}

}  // namespace

void compare_own_choice_with_best(const Options& options) {
  fmt::print("\nA prediction of max_us: `auto` against the best built-in algorithm\n");
  std::mt19937_64 random(1);
  std::map<std::string_view, Tally> tallies;
  for (const std::string_view machine : preset_names()) {
    for (int drawn = 0; drawn < cases_in_round * options.rounds; ++drawn) {
      const std::string_view op = collective_names[drawn % collective_names.size()];
      if (options.includes(op)) compare_one(machine, op, random, tallies[machine]);
    }
  }
  fmt::print(
      "\n| Preset | Cases | Within 15% | Beyond 1.5 | Worst | Slower for half the size | Worst "
      "|\n");
  Tally all;
  for (const auto& [machine, tally] : tallies) {
    tally.print(machine);
    all.lags.insert(all.lags.end(), tally.lags.begin(), tally.lags.end());
    all.falls.insert(all.falls.end(), tally.falls.begin(), tally.falls.end());
  }
  if (!tallies.empty()) all.print("all");
}

}  // namespace shmsim::bench
