
#include "shmsim/tools/tune/tune.hpp"
#include "support/catch.hpp"
#include "support/synthetic_recording.hpp"

using namespace shmsim;
using namespace shmsim::test;

TEST_CASE("of the sizes in one power of two, a recording keeps the extremes") {
  need_otf2();
  const SyntheticRecording sizes(2, [](Part& part) {
    for (const std::size_t bytes : {5000, 4096, 7000, 6000, 8192, 0, 4100}) {
      part.call({collective(Collective::allreduce, bytes)});
    }
  });
  CHECK(Recording(sizes.path()).collectives.at({Collective::allreduce, 2}) ==
        std::set<std::size_t>{0, 4096, 7000, 8192});
}

TEST_CASE("the rules that are tuned for a recording take in its own sizes") {
  need_otf2();
  const std::size_t bytes = GENERATE(1600, 5001);
  const SyntheticRecording odd(
      7, [&](Part& part) { part.call({collective(Collective::bcast, bytes)}); });
  const TemporaryDirectory directory;
  const std::string slow =
      directory.write("slow.toml", "version = 1\ninclude = 'shmsim'\n[tables]\nbcast = 'chain'\n");
  Scenario scenario;
  scenario.set_option("machine", {"xeon-6126"});
  scenario.set_option("library", {slow});
  const Report report = tune_recording(Recording(odd.path()), scenario, built_in_registry(), {});

  const auto ran = [&](const std::string& library) {
    return *odd.predict({.explained = true}, "core", library).calls.front().ran.begin();
  };
  CHECK(ran(slow) == "chain");
  CHECK_THAT(ran(directory.write("tuned.toml", report.product.value_or(""))),
             Catch::StartsWith("shm_"));
}

TEST_CASE("an assumption that the recording disproves is refused") {
  need_otf2();
  const auto tune = [](Collective op, Action::Flag flag, Assumption assumed) {
    const SyntheticRecording calls(2, [&](Part& part) {
      Action action = collective(op, 64);
      action.flags = flag;
      part.call({action});
    });
    Scenario scenario;
    scenario.set_option("machine", {"xeon-6126"});
    TuneOptions options;
    options.assumed = {assumed};
    tune_recording(Recording(calls.path()), scenario, built_in_registry(), options);
  };
  CHECK_THROWS_WITH(tune(Collective::alltoall, Action::in_place, Assumption::no_in_place),
                    Catch::Contains("calls alltoall in place"));
  CHECK_THROWS_WITH(tune(Collective::allreduce, Action::noncommutative, Assumption::commutative),
                    Catch::Contains("does not commute"));
  CHECK_NOTHROW(tune(Collective::allreduce, Action::in_place, Assumption::no_in_place));
}

TEST_CASE("MPICH's release_gather is turned off if rules beat it in all of a recording's calls") {
  need_otf2();
  const SyntheticRecording long_calls(
      8, [](Part& part) { part.call({collective(Collective::allreduce, mib)}); });
  Scenario scenario;
  scenario.set_option("machine", {"xeon-6126"});
  scenario.set_option("library", {"mpich-4"});
  const Report report = tune_recording(Recording(long_calls.path()), scenario, built_in_registry(),
                                       {.file = "tree.json"});
  CHECK_THAT(report.summary, Catch::Contains("MPIR_CVAR_ALLREDUCE_DEVICE_COLLECTIVE=0"));
}

TEST_CASE("each form of reduce_scatter and scan is replayed and tuned as the collective it is") {
  need_otf2();
  const auto [stored, flags, meant, algorithm] =
      GENERATE(table<Collective, std::uint64_t, Collective, std::string>({
          {Collective::reduce_scatter, 0, Collective::reduce_scatter_block, "butterfly"},
          {Collective::reduce_scatter, Action::blocks_vary, Collective::reduce_scatter,
           "recursive_halving"},
          {Collective::scan, 0, Collective::scan, "linear"},
          {Collective::scan, Action::exclusive, Collective::exscan, "linear"},
      }));
  Action action = collective(stored, 256);
  action.flags = flags;
  if (scatters_result(stored)) action.out_bytes = 64;
  const SyntheticRecording one_call(4, [&](Part& part) {
    if (action.has(Action::blocks_vary)) part.event.in_blocks.assign(4, 64);
    part.call({action});
  });
  const Recording recorded(one_call.path());
  CHECK(recorded.collectives == decltype(recorded.collectives){{{meant, 4}, {256}}});
  CHECK(*one_call.predict({.explained = true}).calls.front().ran.begin() == algorithm);
}

TEST_CASE("time off the core between calls is reported, since a replay leaves it out") {
  need_otf2();
  const SyntheticRecording sleepy(1, [](Part& part) {
    part.call({collective(Collective::barrier, 0)});
    part.event.left += std::chrono::seconds(2);
    part.call({collective(Collective::barrier, 0)});
  });
  CHECK_THAT(Recording(sleepy.path()).notes().at(0), Catch::Contains("leaves out 2 s"));
}
