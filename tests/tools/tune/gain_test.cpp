// What `tune` says that a recorded application gains, and what it chooses by that.
#include <fmt/ranges.h>

#include "shmsim/tools/tune/recorded_job.hpp"
#include "shmsim/tools/tune/tune.hpp"
#include "support/catch.hpp"
#include "support/options.hpp"
#include "support/synthetic_recording.hpp"

namespace shmsim::test {
namespace {

using Catch::Contains;

Report tune_for_xeon(const SyntheticRecording& recording, Options options) {
  options["machine"] = "xeon-6126";
  return tune_recording(Recording(recording.path()), scenario_of(options), registry(),
                        {.file = "tuned"});
}

double replayed_total(const SyntheticRecording& recording, Options options) {
  options["machine"] = "xeon-6126";
  const Recording recorded(recording.path());
  Scenario scenario = scenario_of(options);
  adapt_to(scenario, recorded);
  std::vector<std::string> notes;
  return predict(recorded, replay_cases(scenario, registry(), notes).front(), {}).total_s;
}

void make_allreduces(Part& part, int calls, std::size_t bytes) {
  for (int call = 0; call < calls; ++call) part.call({collective(Collective::allreduce, bytes)});
}

}  // namespace

TEST_CASE("tune reports the totals of replays without and with the file that it writes") {
  need_otf2();
  const SyntheticRecording recording(5, [](Part& part) {
    part.compute(std::chrono::milliseconds(1));
    make_allreduces(part, 100, 4 * kib);
  });
  const Report report = tune_for_xeon(recording, {});
  const TemporaryDirectory directory;
  const double before = replayed_total(recording, {});
  const double after =
      replayed_total(recording, {{"set", "coll_tuned_dynamic_rules_filename=" +
                                             directory.write("tuned", report.product.value())}});
  CHECK(after < before);
  CHECK_THAT(report.output,
             Contains(fmt::format("default  {:.6f}", before)) &&
                 Contains(fmt::format("tuned    {:.6f}", after)) &&
                 Catch::EndsWith(fmt::format(": {:.3f} times as fast\n", before / after)));
}

TEST_CASE("MPICH's release_gather is turned off if that pays over all of an application's calls") {
  need_otf2();
  const auto [short_calls, long_calls, pays] =
      GENERATE(table<int, int, bool>({{10, 10, true}, {4000, 1, false}}));
  const SyntheticRecording recording(8, [calls = std::pair(short_calls, long_calls)](Part& part) {
    make_allreduces(part, calls.first, 8);
    make_allreduces(part, calls.second, mib);
  });
  const Report report = tune_for_xeon(recording, {{"library", "mpich-4"}});
  CAPTURE(report.output);
  CHECK_THAT(report.output, Contains("when tuned with MPIR_CVAR_ALLREDUCE_DEVICE_COLLECTIVE=0"));
  CHECK(Contains("ALLREDUCE_DEVICE_COLLECTIVE=0").match(report.summary) == pays);
}

TEST_CASE("a setting is chosen by the whole application, with its point-to-point messages") {
  need_otf2();
  const SyntheticRecording recording(2, [](Part& part) {
    make_allreduces(part, 1, 8);
    for (int turn = 0; turn < 200; ++turn) {
      const Kind kind = turn % 2 == part.rank ? Kind::send : Kind::receive;
      part.call({message(kind, 1 - part.rank, 4100)});
    }
  });
  const Report report = tune_for_xeon(recording, {{"set", "eager_limit=1K,8K"}});
  CAPTURE(report.output);
  CHECK_THAT(report.summary, Contains("OMPI_MCA_btl_vader_eager_limit=8248"));
}

TEST_CASE("rules that make the application slower are dropped, and the others are kept") {
  need_otf2();
  const SyntheticRecording recording(5, [](Part& part) {
    make_allreduces(part, 10, 4 * kib);
    for (int call = 0; call < 200; ++call) part.call({collective(Collective::barrier, 0)});
  });
  const Tuner tune = [](const SettingsVariant& variant) {
    Tuning tuning{variant};
    for (const auto& [op, name] :
         {std::pair(Collective::barrier, "double_ring"), {Collective::allreduce, "rabenseifner"}}) {
      if (!variant.forced.contains(op))
        tuning.table.bands[op][5] = {{0, registry().parse(op, name)}};
    }
    return tuning;
  };
  const Recording recorded(recording.path());
  Scenario scenario = scenario_of({{"machine", "xeon-6126"}});
  adapt_to(scenario, recorded);
  const Tuning chosen =
      RecordedJob(recorded, scenario, registry())
          .choose({tune({})}, *rule_format_of(built_in_profile("openmpi-4.1")), tune);
  CHECK(chosen.table.bands.size() == 1);
  CHECK(chosen.table.bands.contains(Collective::allreduce));
}

TEST_CASE("a recording that cannot be replayed is still tuned") {
  need_otf2();
  const SyntheticRecording deadlocked(5, [](Part& part) {
    make_allreduces(part, 1, 4 * kib);
    part.call({message(Kind::receive, (part.rank + 1) % 5, 8)});
    part.call({message(Kind::send, (part.rank + 4) % 5, 8)});
  });
  const Report report = tune_for_xeon(deadlocked, {});
  CHECK_THAT(report.product.value(), Contains("rabenseifner"));
  CHECK_THAT(fmt::to_string(fmt::join(report.notes, "")),
             Contains("gain is not known, since the replay failed"));
}

}  // namespace shmsim::test
