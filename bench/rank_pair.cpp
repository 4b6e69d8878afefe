#include "rank_pair.hpp"

#include <utility>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"
#include "shmsim/native/core_latency.hpp"
#include "shmsim/native/stable_launch.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "shmsim/scenarios/benchmarks/launch.hpp"
#include "shmsim/scenarios/benchmarks/measure.hpp"

namespace shmsim::bench {
namespace {

/// How often a round is tried, until the host does not move its cores during it.
constexpr int attempts_for_a_round = 4;

bool is_fair(const Round& round) {
  return std::ranges::count(round, round.front().cores_moved, &Run::cores_moved) ==
         std::ssize(round);
}

Benchmark at_size(Benchmark benchmark, std::size_t bytes) {
  benchmark.bytes = bytes;
  benchmark.iterations = iterations_at(bytes);
  return benchmark;
}

Run run_of(const Measurement& found) {
  return {{found.latency_us, found.max_us}, found.cores_moved};
}

Profile own_profile_on(const Machine& machine) {
  Profile profile = built_in_profile("shmsim");
  profile.choose_by(machine.tables().rules);
  return profile;
}

Command joined(Command first, const Command& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

Samples samples_of(const std::vector<Round>& rounds, std::size_t side, std::size_t quantity) {
  Samples samples;
  for (const Round& round : rounds) samples.push_back(round[side].times[quantity]);
  return samples;
}

int iterations_at(std::size_t bytes) {
  return static_cast<int>(std::clamp<std::size_t>(32 * mib / (bytes + 1), 100, 10'000));
}

Command open_mpi(const Command& program) {
  return joined({OPENMPI_RUN, "--allow-run-as-root", "-np", "2", "--bind-to", "core", "--mca",
                 "pml", "ob1", "--mca", "btl", "self,vader"},
                program);
}

Command mpich(const Command& program) {
  return joined({MPICH_RUN, "-np", "2", "-bind-to", "core", "-genv", "UCX_TLS", "self,sm"},
                program);
}

RankPair::RankPair(std::string machine)
    : registry_(built_in_registry()),
      machine_(std::move(machine)),
      host_(load_machine("host")),
      library_(registry_, own_profile_on(load_machine(machine_))),
      placement_(place(host_.topology(), "core", 2)),
      bounce_ns_(native::usual_core_latency_ns(affinities_of(host_.topology(), placement_))) {}

Side RankPair::ours(const Benchmark& benchmark) const {
  return [this, benchmark](const Sizes& sizes) {
    Runs runs;
    for (const std::size_t bytes : sizes) {
      runs[bytes] =
          run_of(measure_native(at_size(benchmark, bytes), library_, host_.topology(), placement_));
    }
    return runs;
  };
}

Side RankPair::real(const RealMpi& mpi, const Benchmark& benchmark,
                    const std::string& preloaded) const {
  Scenario scenario;
  if (!preloaded.empty()) scenario.set_option("library", {preloaded});
  mpi.adopt(scenario);
  scenario.set_option("machine", {machine_});
  scenario.set_numbers("ranks", {2});
  scenario.set_numbers("bytes", {8});
  Resolver resolver(registry_, Backend::native);
  return [&mpi, benchmark, model = mpi.resolve(scenario, resolver).front()](const Sizes& sizes) {
    std::vector<ResolvedCase> cases;
    for (const std::size_t bytes : sizes)
      cases.emplace_back(model).asked.benchmark = at_size(benchmark, bytes);
    Runs runs;
    for (const auto& [resolved, found, failure] : mpi.sweep(cases, {})) {
      if (!found) throw RunError("{}", failure);
      runs[resolved.asked.benchmark.bytes] = run_of(*found);
    }
    return runs;
  };
}

Side RankPair::peer(const Command& command) const {
  return [this, command](const Sizes& sizes) {
    Command counts;
    for (const std::size_t bytes : sizes) {
      const int iterations = iterations_at(bytes);
      counts.push_back(fmt::format("{}:{}:{}", bytes, iterations / 4, iterations));
    }
    Runs runs;
    for (const Row& row : run(joined(command, counts)).rows) {
      const auto number = [&](std::string_view column) {
        return parse_number(row.at(std::string(column)));
      };
      const bool stayed = native::CoreLatency::is_alike(number("bounce_before_ns"), bounce_ns_) &&
                          native::CoreLatency::is_alike(number("bounce_after_ns"), bounce_ns_);
      runs[static_cast<std::size_t>(number("bytes"))] = {
          {number(quantities[0]), number(quantities[1])}, !stayed};
    }
    return runs;
  };
}

std::map<std::size_t, std::vector<Round>> RankPair::run_rounds(const std::vector<Side>& sides,
                                                               Sizes sizes, int wanted) {
  std::map<std::size_t, std::vector<Round>> rounds;
  for (int spare = (attempts_for_a_round - 1) * wanted; !sizes.empty(); --spare) {
    std::map<std::size_t, Round> latest;
    for (const Side& side : sides) {
      for (const auto& [bytes, run] : side(sizes)) latest[bytes].push_back(run);
    }
    for (const std::size_t bytes : sizes) {
      const Round& round = latest.at(bytes);
      if (!is_fair(round) && spare > 0) continue;
      rounds[bytes].push_back(round);
      if (!is_fair(round)) {
        ++unfair_;
      } else if (round.front().cores_moved) {
        ++moved_;
      }
    }
    std::erase_if(sizes, [&](auto bytes) { return std::ssize(rounds[bytes]) == wanted; });
  }
  return rounds;
}

void RankPair::report_moves() {
  fmt::print(
      "The host had moved its cores for all sides in {} of the points' rounds, and for only some "
      "in {}.\n",
      std::exchange(moved_, 0), std::exchange(unfair_, 0));
}

}  // namespace shmsim::bench
