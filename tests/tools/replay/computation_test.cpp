#include "shmsim/tools/replay/replay.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"
#include "support/synthetic_recording.hpp"

namespace shmsim::test {
namespace {

using namespace std::chrono_literals;

constexpr int triad_steps = 5;
/// Two ranks on each NUMA node, each with an L3 of its own.
const std::string spread_on_epyc = "cores:0+8+16+24+32+40+48+56+64+72+80+88+96+104+112+120";

/// Only the first stretch has a sample.
SyntheticRecording sweeping(int ranks, Nanoseconds time, std::uint64_t bytes) {
  return {ranks, [=](Part& part) {
            for (int step = 0; step < triad_steps; ++step) {
              step == 0 ? part.sweep(time, bytes) : part.compute(time);
              part.call({collective(Collective::allreduce, 8)});
            }
          }};
}

Prediction on_epyc(const SyntheticRecording& job, const std::string& placement,
                   const ReplayOptions& options = {}) {
  return predict_for("epyc-7h12", Recording(job.path()), options, placement);
}

/// A profile of one rank, from events with these samples.
TrafficProfile profile_of(const std::vector<recording::Sample>& samples) {
  TrafficProfile profile(1, 32 * mib);
  for (const recording::Sample& sample : samples) {
    Event event{.function = static_cast<std::uint32_t>(sample.function),
                .compute = Nanoseconds(sample.stretch_ns)};
    add_sample(event, sample);
    profile.add(event);
  }
  return profile;
}

StretchTraffic traffic_in(const TrafficProfile& profile, const Event& event,
                          double cache_bytes = 4 * mib) {
  const auto kind = recording::StretchKind::of(event.function, event.compute);
  return profile.rates(kind, {2 * mib, cache_bytes}, {}).in(event);
}

TEST_CASE("a triad is bound by the memories of the NUMA nodes that it runs on") {
  need_otf2();
  const SyntheticRecording triad = sweeping(16, 4ms, 96 * mib);
  const double bytes = 16.0 * triad_steps * 96 * mib;
  const double memory_bytes_per_s = 1e9 * load_machine("epyc-7h12").parameters().memory_gbps;
  const Prediction packed = on_epyc(triad, "core");
  const Prediction spread = on_epyc(triad, spread_on_epyc);
  CHECK(packed.memory_bytes == Approx(bytes));
  CHECK(packed.total_s >= bytes / memory_bytes_per_s);
  CHECK(packed.total_s < 1.05 * bytes / memory_bytes_per_s);
  CHECK(spread.total_s >= spread.memory_bytes / (8 * memory_bytes_per_s));
  CHECK(packed.total_s > 5 * spread.total_s);
  CHECK(packed.given_s() == Approx(triad_steps * 0.004).epsilon(0.01));
}

TEST_CASE("a working set comes from memory only if its share of the L3 cannot hold it") {
  need_otf2();
  const SyntheticRecording job = sweeping(16, 1ms, 12 * mib);
  CHECK(on_epyc(job, spread_on_epyc).memory_bytes == 0);
  CHECK(on_epyc(job, spread_on_epyc).stalled_s == 0);
  CHECK(on_epyc(job, "core").stalled_s > 0.005);
  CHECK(Recording(sweeping(2, 1ms, 512 * kib).path()).memory_traffic().moved_bytes == 0);
}

TEST_CASE("stated traffic replaces the recorded") {
  need_otf2();
  const SyntheticRecording triad = sweeping(16, 4ms, 96 * mib);
  const auto memory_bytes = [&](const StatedTraffic& stated) {
    return on_epyc(triad, "core", {.traffic = stated}).memory_bytes;
  };
  CHECK(memory_bytes({.gbps = 0}) == 0);
  CHECK(memory_bytes({.gbps = 2}) == Approx(16 * triad_steps * 8e6));
  CHECK(memory_bytes({.gbps = 2, .working_set_bytes = 3 * mib}) == 0);
  CHECK(memory_bytes({.working_set_bytes = 3 * mib}) == 0);
}

TEST_CASE("explain says when bandwidth is the bottleneck") {
  need_otf2();
  const auto explained = [](std::uint64_t bytes) {
    Scenario scenario;
    scenario.set_option("machine", {"epyc-7h12"});
    const SyntheticRecording job = sweeping(16, 4ms, bytes);
    return replay_recording(Recording(job.path()), scenario, registry(), {.explained = true})
        .output;
  };
  CHECK_THAT(explained(96 * mib), Catch::Contains("Bandwidth is the bottleneck") &&
                                      Catch::Contains("The busiest resource is memory 0"));
  CHECK_THAT(explained(4 * mib), !Catch::Contains("bottleneck"));
}

TEST_CASE("a call after work on much data is slower than after work on little") {
  need_otf2();
  const auto mpi_s = [](std::uint64_t bytes) {
    const SyntheticRecording job(2, [=](Part& part) {
      for (int step = 0; step < 50; ++step) {
        part.sweep(10ms, bytes);
        part.call({collective(Collective::allreduce, 8)});
      }
    });
    return job.predict().mpi_s;
  };
  CHECK(mpi_s(64 * mib) > 2 * mpi_s(64 * kib));
}

TEST_CASE("cold code is the library's time, and not imbalance") {
  need_otf2();
  const SyntheticRecording job(2, [](Part& part) {
    for (int step = 0; step < 50; ++step) {
      part.sweep(100ms, 256 * mib);
      part.call({collective(Collective::barrier, 0)});
    }
  });
  const Prediction prediction = job.predict();
  CHECK(prediction.mpi_s > 50e-6);
  CHECK(prediction.imbalance_s < prediction.mpi_s / 4);
  CHECK(prediction.messages == 100);
}

TEST_CASE("pauses pass only on request, and at no other speed") {
  need_otf2();
  const SyntheticRecording job(2, [](Part& part) {
    part.call({collective(Collective::barrier, 0)});
    if (part.rank == 0) part.event.left += 30ms;
    part.compute(10ms);
    part.call({collective(Collective::barrier, 0)});
  });
  CHECK(job.predict({.speed = 2}).total_s == Approx(0.005).epsilon(0.01));
  const Prediction paused = job.predict({.speed = 2, .keeps_pauses = true});
  CHECK(paused.total_s == Approx(0.035).epsilon(0.01));
  CHECK(paused.imbalance_s == Approx(0.015).epsilon(0.01));
  CHECK(paused.compute_s == Approx(0.020).epsilon(0.01));
  CHECK(in_seconds(Recording(job.path()).paused) == Approx(0.015).epsilon(0.01));
}

TEST_CASE("a stretch whose threads were not measured keeps them all busy") {
  need_otf2();
  const SyntheticRecording job(2, [](Part& part) {
    part.threads = 4;
    part.compute(10ms);
    part.call({collective(Collective::barrier, 0)});
  });
  CHECK(job.predict().total_s == Approx(0.010).epsilon(0.01));
  CHECK(job.predict({}, "core:pe=1").total_s == Approx(0.040).epsilon(0.01));
}

TEST_CASE("threads without a core each take turns, and so do ranks that share one") {
  need_otf2();
  const SyntheticRecording job(2, [](Part& part) {
    part.threads = 4;
    part.compute(10ms);
    part.event.thread_time = 30ms;
    part.call({collective(Collective::barrier, 0)});
  });
  CHECK(job.predict().total_s == Approx(0.010).epsilon(0.01));
  CHECK(job.predict({}, "core:pe=2").total_s == Approx(0.015).epsilon(0.01));

  const SyntheticRecording alone = sweeping(2, 1ms, 64 * kib);
  const auto compute_s = [&](const std::string& placement) {
    return predict_for("synthetic:pack:1 core:2 pu:2", Recording(alone.path()), {}, placement)
        .compute_s;
  };
  CHECK(compute_s("hwthread") == Approx(compute_s("core") / MachineParameters().smt_speed));
}

TEST_CASE("each kind of stretch has its own traffic, and an unsampled kind the mean") {
  const TrafficProfile profile = profile_of(
      {{1, 4'000'000, 4'000'000, 0, 80'000'000, gib}, {2, 12'000'000, 12'000'000, 0, 0, gib}});
  CHECK(traffic_in(profile, {.function = 1, .compute = 4ms}).memory_bytes == Approx(80e6));
  CHECK(traffic_in(profile, {.function = 1, .compute = 5ms}).memory_bytes == Approx(100e6));
  CHECK(traffic_in(profile, {.function = 2, .compute = 12ms}).memory_bytes == 0);
  CHECK(traffic_in(profile, {.function = 3, .compute = 16ms}).memory_bytes == Approx(80e6));
}

TEST_CASE("spots raise a stretch's traffic only if most of them agree") {
  // The marking of a byte takes 0.1 ns, so a spot of 10 MB in 2 ms has a rate of 10 GB/s.
  const recording::Sample whole{1, 50'000'000, 50'000'000, 10'000'000, 100'000'000, gib};
  const recording::Sample streaming{1, 50'000'000, 2'000'000, 0, 10'000'000, gib};
  const recording::Sample quiet{1, 50'000'000, 2'000'000, 0, 100'000, gib};
  const auto bytes = [](const std::vector<recording::Sample>& samples) {
    return traffic_in(profile_of(samples), {.function = 1, .compute = 50ms}).memory_bytes;
  };
  CHECK(bytes({whole, streaming, quiet, streaming}) == Approx(500e6));
  CHECK(bytes({whole, streaming, quiet, quiet}) == Approx(100e6));
}

TEST_CASE("a spot with long walks raises a stretch's traffic only beyond its own uncertainty") {
  // From a recording of a triad that sweeps 100 MB once.
  const recording::Sample spot{1, 6'500'000, 4'300'000, 0, 63'000'000, gib};
  const auto bytes = [&](std::uint64_t whole_ns) {
    const recording::Sample whole{1, whole_ns, whole_ns, 3'500'000, 100'000'000, gib};
    return traffic_in(profile_of({whole, spot}),
                      {.function = 1, .compute = recording::Nanoseconds(whole_ns)})
        .memory_bytes;
  };
  CHECK(bytes(7'500'000) == Approx(100e6));
  CHECK(bytes(15'000'000) > 200e6);
}

TEST_CASE("a counter overrides the samples for the cache that it counts") {
  const auto bytes = [](std::uint64_t working_set, std::uint64_t missed, double cache_bytes) {
    return traffic_in(profile_of({{1, 1'000'000, 1'000'000, 0, 20'000'000, working_set}}),
                      {.function = 1, .compute = 1ms, .missed_bytes = missed}, cache_bytes)
        .memory_bytes;
  };
  CHECK(bytes(gib, 5'000'000, 32 * mib) == Approx(5e6));
  CHECK(bytes(gib, 50'000'000, 32 * mib) == Approx(50e6));
  CHECK(bytes(gib, 5'000'000, 2 * gib) == 0);
  // The recording machine's cache held this working set, and a smaller one does not.
  CHECK(bytes(24 * mib, 1000, 32 * mib) == Approx(1000));
  CHECK(bytes(24 * mib, 1000, 2 * mib) == Approx(20e6));
}

TEST_CASE("a sample without a duration is refused") {
  CHECK_THAT(refusal_of([] { profile_of({{}}); }), Catch::Contains("has no duration"));
}

}  // namespace
}  // namespace shmsim::test
