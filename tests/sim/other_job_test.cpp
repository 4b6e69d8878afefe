// Another job that streams through memory on the free cores.
#include "paper_machine.hpp"

namespace shmsim::test {
namespace {

/// The time in which the rank on `core` reads a buffer of its own, long after it wrote it.
double time_of_reading(const PaperMachine& machine, int core, std::size_t bytes,
                       std::size_t streaming_cores) {
  const auto body = [&](sim::Transport& transport) {
    const Bytes buffer = transport.allocate(bytes, Content::timing_only);
    std::vector<std::byte> own(bytes);
    transport.copy(buffer.data(), own);
    idle_until_ms(transport, 100);
    return timed(transport, [&] { transport.copy(own.data(), buffer); });
  };
  return machine.run({core}, body, {.streaming_cores = streaming_cores})[0];
}

TEST_CASE("another job evicts a rank's data from the L3 that they share") {
  const PaperMachine machine;
  constexpr std::size_t bytes = 6 * mib;
  // A byte from memory takes 40 ps, and one from the L3 10 ps. The L2 holds none.
  CHECK(time_of_reading(machine, 0, bytes, 1) - time_of_reading(machine, 0, bytes, 0) ==
        Approx(bytes * 0.030).epsilon(0.01));
  CHECK(time_of_reading(machine, 4, bytes, 4) == time_of_reading(machine, 4, bytes, 0));
}

TEST_CASE("a copy shares its memory's bandwidth with each stream of another job") {
  PaperMachine machine;
  machine.parameters.memory_gbps = 10;
  constexpr std::size_t bytes = 6 * mib;
  // The copy and each stream could keep the memory busy alone, at 100 ps a byte.
  for (const int streams : {1, 3, 7}) {
    CHECK(time_of_reading(machine, 0, bytes, streams) ==
          Approx(bytes * 0.1 * (streams + 1)).epsilon(0.01));
  }
  // The further streams use other memories.
  CHECK(time_of_reading(machine, 0, bytes, 31) == Approx(time_of_reading(machine, 0, bytes, 7)));
}

}  // namespace
}  // namespace shmsim::test
