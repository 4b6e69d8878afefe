#include <set>

#include "shmsim/models/machine/rankfile.hpp"
#include "shmsim/tools/place/place.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"
#include "support/synthetic_recording.hpp"

using namespace shmsim;
using namespace shmsim::test;
using Catch::Contains;

namespace {

/// Small allreduces, which are fastest with all ranks close together.
SyntheticRecording with_threads(const std::vector<int>& threads) {
  return {static_cast<int>(threads.size()), [&](Part& part) {
            part.threads = threads[part.rank];
            for (int step = 0; step < 4; ++step) part.call({collective(Collective::allreduce, 8)});
          }};
}

Scenario scenario_on(const std::string& machine, const std::string& placement) {
  Scenario scenario;
  scenario.set_option("machine", {machine});
  if (!placement.empty()) scenario.set_option("placement", {placement});
  return scenario;
}

Report placed(const SyntheticRecording& job, const std::string& machine,
              const std::string& start = "") {
  return place_recording(Recording(job.path()), scenario_on(machine, start), registry(), {},
                         {.tries = 24}, "ranks");
}

Bindings bindings_in(const Report& report, const Topology& topology, int ranks) {
  return parse_rankfile(report.product.value_or(""), "ranks", topology, ranks).front().bindings;
}

}  // namespace

TEST_CASE("place spreads ranks that need bandwidth, and packs those that need none") {
  need_otf2();
  const auto numa_nodes_used = [](std::size_t bytes) {
    const SyntheticRecording job(16, [&](Part& part) {
      for (int step = 0; step < 4; ++step) {
        part.sweep(std::chrono::microseconds(100), bytes);
        for (int call = 0; call < 8; ++call) part.call({collective(Collective::allreduce, 8)});
      }
    });
    Scenario scenario = scenario_on("epyc-7h12", "");
    const Report report =
        place_recording(Recording(job.path()), scenario, registry(),
                        {.traffic = {.working_set_bytes = 100 * static_cast<double>(bytes)}},
                        {.tries = 8}, "ranks");
    CHECK_THAT(report.output, Contains(") with --placement core, and ") && !Contains("evenly"));
    const Topology topology = load_machine("epyc-7h12").topology();
    const std::vector<int> loads =
        loads_of(topology, bindings_in(report, topology, 16), Level::numa);
    return std::ranges::count_if(loads, [](int load) { return load > 0; });
  };
  CHECK(numa_nodes_used(2 * mib) == 8);
  CHECK(numa_nodes_used(4 * kib) == 1);
}

TEST_CASE("without their traffic, ranks are spread evenly, even from a start that is not") {
  need_otf2();
  const Report report = placed(with_threads(std::vector(16, 1)), "epyc-7h12", "core");
  const Topology topology = load_machine("epyc-7h12").topology();
  const Bindings bindings = bindings_in(report, topology, 16);
  CHECK(std::ranges::max(loads_of(topology, bindings, Level::numa)) == 2);
  CHECK(std::ranges::max(loads_of(topology, bindings, Level::l3)) == 1);
  CHECK_THAT(report.notes.back(), Contains("--placement core was not tried"));
}

TEST_CASE("place gives each thread of a recording a core") {
  const auto threads = GENERATE(std::vector{4, 4, 4, 4}, std::vector{1, 6, 2, 1});
  const Report report = placed(with_threads(threads), "epyc-7h12");
  const Topology topology = load_machine("epyc-7h12").topology();
  const Bindings bindings = bindings_in(report, topology, 4);
  CHECK(sizes_of(bindings) == threads);
  CHECK_FALSE(shares_a_core(topology, bindings));
  std::set<int> numa_nodes;
  for (const Location& location : placement_of(topology, bindings))
    numa_nodes.insert(location.numa);
  CHECK(numa_nodes.size() == 4);
}

TEST_CASE("place refuses to give threads fewer cores than they need") {
  need_otf2();
  const SyntheticRecording job = with_threads({6, 6, 6});
  const auto [start, message] = GENERATE(table<std::string, std::string>({
      {"", "need 18 cores for their threads, which is more than the machine's 16"},
      {"hwthread", "need 18 cores"},
      {"core:pe=5", "gives rank 0 fewer cores than its 6 threads"},
  }));
  CHECK_THAT(refusal_of([&, &text = start] { placed(job, "xeon-e5-2690", text); }),
             Contains(message));
}

TEST_CASE("a replay gives each thread a core, unless the placement has its own pe") {
  need_otf2();
  const SyntheticRecording job = with_threads({12, 12});
  const auto total_s = [&](const std::string& placement) {
    return job.predict({}, placement).total_s;
  };
  CHECK(total_s("core") == total_s("cores:0+12:pe=1"));
  CHECK(total_s("core") > total_s("core:pe=1"));
}
