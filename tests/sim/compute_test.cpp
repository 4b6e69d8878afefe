#include "paper_machine.hpp"
#include "shmsim/sim/compute_engine.hpp"

namespace shmsim::test {
namespace {

using namespace std::chrono_literals;

/// Runs one stretch on the given cores, or on the rank's own.
Duration run_stretch(const PaperMachine& machine, sim::Transport& transport,
                     const sim::Computation& work, const std::vector<int>& cores = {}) {
  std::vector<Location> locations;
  locations.reserve(cores.size());
  for (const int core : cores) locations.push_back(machine.topology.threads[core].location);
  if (cores.empty()) locations = {transport.location(transport.rank())};
  sim::ComputeEngine engine(transport, locations);
  return timed(transport, [&] {
    engine.fill_caches(work);
    engine.run(work, transport.now());
  });
}

PaperMachine with_slow_memories() {
  PaperMachine machine;
  machine.parameters.memory_gbps = 20;
  return machine;
}

TEST_CASE("computation takes the longer of its own time and that of its traffic") {
  const auto time = [](double memory_bytes, double l3_bytes) {
    const PaperMachine machine;
    return machine.run({0}, [&](sim::Transport& transport) {
      return run_stretch(machine, transport, {1ms, 1ms, 0, l3_bytes, memory_bytes});
    })[0];
  };
  // A core fetches a byte from memory in 40 ps, and from its L3 in 10 ps.
  CHECK(time(0, 0) == ns(1e6));
  CHECK(time(20e6, 0) == ns(1e6));
  CHECK(time(40e6, 0) == ns(1.6e6));
  CHECK(time(40e6, 40e6) == ns(2e6));
}

TEST_CASE("computing ranks share the bandwidth of their own memory") {
  const PaperMachine machine = with_slow_memories();
  const auto slowest = [&](const std::vector<int>& cores) {
    return std::ranges::max(machine.run(cores, [&](sim::Transport& transport) {
      return run_stretch(machine, transport, {.longest = 1ms, .memory_bytes = 16e6});
    }));
  };
  CHECK(slowest({0, 8, 16, 24}) == ns(1e6));
  // 64 MB at 20 GB/s.
  CHECK(slowest({0, 1, 4, 5}) == Approx(3.2e6).epsilon(0.01));
}

TEST_CASE("a rank that needs little bandwidth keeps its pace beside ranks that need much") {
  const PaperMachine machine = with_slow_memories();
  const std::vector<double> times = machine.run({0, 1, 2, 3}, [&](sim::Transport& transport) {
    return run_stretch(machine, transport,
                       {.longest = 1ms, .memory_bytes = transport.rank() == 0 ? 2e6 : 40e6});
  });
  CHECK(times[0] == ns(1e6));
  CHECK(times[1] == Approx(6.1e6).epsilon(0.02));
}

TEST_CASE("each thread computes on its core, and loads that core's memory") {
  const PaperMachine machine = with_slow_memories();
  const auto time = [&](const std::vector<int>& cores, double memory_bytes) {
    return machine.run({0}, [&](sim::Transport& transport) {
      return run_stretch(machine, transport, {1ms, 4ms, 0, 0, memory_bytes}, cores);
    })[0];
  };
  CHECK(time({0, 1, 2, 3}, 0) == ns(1e6));
  CHECK(time({0, 1}, 0) == ns(2e6));
  CHECK(time({0, 1, 2, 3}, 64e6) == ns(3.2e6));
  CHECK(time({0, 1, 8, 9}, 64e6) == ns(1.6e6));
}

TEST_CASE("computation slows a copy from the same memory") {
  const PaperMachine machine = with_slow_memories();
  const auto time_of_copy = [&](int computing_core) {
    return machine.run({0, computing_core}, [&](sim::Transport& transport) {
      if (transport.rank() == 1) {
        return run_stretch(machine, transport, {.longest = 1s, .memory_bytes = 40e9});
      }
      const Bytes buffer = transport.allocate(256 * mib, Content::timing_only);
      const auto copy = [&] { transport.copy(buffer.data(), buffer.subspan(128 * mib)); };
      copy();
      return timed(transport, copy);
    })[0];
  };
  CHECK(time_of_copy(4) > 1.8 * time_of_copy(8));
}

TEST_CASE("computation evicts buffers and the library's code by what it touches") {
  const PaperMachine machine;
  const auto after = [&](double touched_bytes, bool of_code) {
    return machine.run({0}, [&](sim::Transport& transport) {
      sim::ComputeEngine engine(transport, {transport.location(0)});
      const Bytes buffer = transport.allocate(128 * kib, Content::timing_only);
      const auto use = [&] {
        if (of_code) return engine.enter_library(7, /*is_collective=*/true);
        transport.copy(buffer.data(), buffer.subspan(64 * kib));
      };
      engine.fill_caches({.touched_bytes = 64 * kib});
      use();
      // Touching the same bytes again evicts no more.
      for (int step = 0; step < 20; ++step) engine.fill_caches({.touched_bytes = touched_bytes});
      return timed(transport, use);
    })[0];
  };
  // The L2 has 1 MiB and the L3 16 MiB. A collective's 24 lines take 40 ns each from the L3, and 90
  // ns from memory.
  CHECK(after(128 * kib, true) == ns(0));
  CHECK(after(4 * mib, true) == ns(24 * 40));
  CHECK(after(96 * mib, true) == ns(24 * 90));
  // A copy costs 20 ps a byte, and each side adds 10 ps from the L3 or 40 ps from memory.
  CHECK(after(128 * kib, false) < 1.02 * 64 * kib * 0.020);
  CHECK(after(4 * mib, false) == Approx(64 * kib * 0.040).epsilon(0.05));
  CHECK(after(96 * mib, false) == Approx(64 * kib * 0.100).epsilon(0.05));
}

}  // namespace
}  // namespace shmsim::test
