#include <random>

#include "paper_machine.hpp"

namespace shmsim::test {
namespace {

using sim::Transport;

/// The picoseconds for each byte of a copy between two buffers that has been made before.
double repeated_copy(Transport& transport, Bytes to, Bytes from, Stores stores = Stores::plain) {
  for (int round = 0; round < 2; ++round) transport.copy(to.data(), from, stores);
  idle_until_ms(transport, 1000);
  const Duration time = timed(transport, [&] { transport.copy(to.data(), from, stores); });
  return static_cast<double>(time.count()) / static_cast<double>(from.size());
}

/// The same between private buffers, for each rank.
std::vector<double> private_copies(const PaperMachine& machine, const std::vector<int>& cores,
                                   std::size_t bytes, Stores stores = Stores::plain) {
  return machine.run(cores, [=](Transport& transport) {
    return nanoseconds(repeated_copy(transport, transport.allocate(bytes, Content::timing_only),
                                     transport.allocate(bytes, Content::timing_only), stores));
  });
}

Approx about(double expected) {
  return Approx(expected).epsilon(0.005);
}

/// Each of the other ranks reads all of rank 0's buffer at the same moment, for the second time.
std::vector<double> kernel_copies(const std::vector<int>& cores, std::size_t bytes,
                                  const PaperMachine& machine = {}) {
  RemoteAddress source;
  return machine.run(cores, [&](Transport& transport) {
    const Bytes buffer = transport.allocate(bytes, Content::timing_only);
    transport.copy(buffer.data(), transport.allocate(bytes, Content::timing_only));
    if (transport.rank() == 0) source = RemoteAddress::of(buffer.data());
    Duration time{};
    for (int round = 1; round <= 2 && transport.rank() > 0; ++round) {
      idle_until_ms(transport, round);
      time = timed(transport, [&] { transport.read_remote(buffer, 0, source); });
    }
    return time;
  });
}

/// Rank 0 writes shared memory, and the others then read it at the same moment, for the second
/// time.
std::vector<double> read_after_write(const PaperMachine& machine, const std::vector<int>& cores,
                                     std::size_t bytes) {
  return machine.run(cores, [=](Transport& transport) {
    const auto block = share(transport, bytes);
    std::vector<std::byte> own(bytes);
    Duration time{};
    for (int round = 1; round <= 2; ++round) {
      idle_until_ms(transport, 2 * round);
      if (transport.rank() == 0) transport.copy(block.data(), own);
      idle_until_ms(transport, 2 * round + 1);
      if (transport.rank() == 0) continue;
      time = timed(transport, [&] { transport.copy(own.data(), {block.data(), bytes}); });
    }
    return time;
  });
}

}  // namespace

TEST_CASE("a copy slows past each cache's capacity") {
  const auto ps_per_byte = [](std::size_t bytes) { return private_copies({}, {0}, bytes)[0]; };
  CHECK(ps_per_byte(8 * kib) == about(10 + 1000.0 / 8192));
  CHECK(ps_per_byte(128 * kib) == about(20));
  CHECK(ps_per_byte(512 * kib) == about(20 + (10 + 10) / 2.0));  // Both just fill L2: half is lost.
  CHECK(ps_per_byte(2 * mib) == about(20 + 10 + 10));
  CHECK(ps_per_byte(64 * mib) == about(20 + 40 + 40));
}

TEST_CASE("a private copy is slower if its destination is just ahead within the page") {
  PaperMachine machine;
  machine.parameters.aliased_copy_ps_per_byte = 300;
  const auto is_slow = [&](std::size_t bytes, std::size_t to, std::size_t from) {
    return machine.run({0}, [=](Transport& transport) {
      const auto buffer = [&](std::size_t offset) {
        return transport.allocate(offset + bytes, Content::timing_only).subspan(offset);
      };
      return nanoseconds(repeated_copy(transport, buffer(to), buffer(from)));
    })[0] > 300;
  };
  CHECK(is_slow(4 * kib, 16, 0));
  CHECK(is_slow(128 * kib, 4096 + 47, 16));
  CHECK_FALSE(is_slow(128 * kib, 16, 16));
  CHECK_FALSE(is_slow(128 * kib, 0, 16));
  CHECK_FALSE(is_slow(128 * kib, 32, 0));
  CHECK_FALSE(is_slow(2 * kib, 16, 0));
  CHECK_FALSE(is_slow(2 * mib, 16, 0));
}

TEST_CASE("cores compete for the room in their L3") {
  // Two ranks just fill an L3 and their two L2s, and lose half.
  CHECK(private_copies({}, {0, 4}, 4 * mib)[0] == about(20 + 10 + 10));
  CHECK(private_copies({}, {0, 1}, 9 * mib / 2)[0] == about(20 + (10 + 10 + 40 + 40) / 2.0));
}

TEST_CASE("streams share a memory controller") {
  PaperMachine machine;
  machine.parameters.memory_gbps = 50;
  // A copy moves each byte three times: source, destination and write-back. That is 60 ps at the
  // controller, against 100 ps in the core.
  CHECK(private_copies(machine, {0}, 64 * mib)[0] == about(100));
  for (const double time : private_copies(machine, {0, 1, 4, 5}, 64 * mib)) {
    CHECK(time == about(4 * 60));
  }
  for (const double time : private_copies(machine, {0, 8, 16, 24}, 64 * mib)) {
    CHECK(time == about(100));
  }
}

TEST_CASE("a core that does not fetch what it overwrites loads memory less") {
  PaperMachine machine;
  machine.parameters.memory_gbps = 50;
  machine.parameters.write_allocate = 0;
  CHECK(private_copies(machine, {0, 1, 4, 5}, 64 * mib)[0] == about(4 * 40));
}

TEST_CASE("readers of one L3 share its way out") {
  PaperMachine machine;
  machine.parameters.die_out_gbps = 10;
  const auto times = machine.run({0, 4, 8, 12}, [](Transport& transport) {
    const auto block = share(transport, 64 * kib);
    std::vector<std::byte> own(64 * kib);
    return timed(transport, [&] { transport.copy(own.data(), {block.data(), own.size()}); });
  });
  for (int reader = 1; reader <= 3; ++reader) CHECK(times[reader] == ns(3 * 65536 / 10.0));
}

TEST_CASE("a copy that starts later slows one that is under way") {
  SharedResource link;
  const auto at = [](double time) { return Instant(nanoseconds(time)); };
  const auto first = link.join(at(0), nanoseconds(100), 1, 0);
  CHECK(link.earliest_end(at(0), first) == at(100));
  const auto second = link.join(at(60), nanoseconds(100), 1, 1);
  CHECK(link.earliest_end(at(60), first) == at(60 + 2 * 40));
  CHECK(link.earliest_end(at(150), second) == at(140 + 60));
}

TEST_CASE("streaming stores skip the fetch of the destination") {
  CHECK(private_copies({}, {0}, 128 * mib, Stores::streaming)[0] == about(20 + 40 + 30));
}

TEST_CASE("remote pages cost more than local ones") {
  const auto ps_per_byte = [](Home home, double socket_link_gbps = 1000) {
    PaperMachine machine;
    machine.parameters.socket_link_gbps = socket_link_gbps;
    return machine.run({0, 8, 16}, [=](Transport& transport) {
      const auto source = share(transport, 96 * mib, home);
      const Bytes own = transport.allocate(96 * mib, Content::timing_only);
      transport.copy(own.data(), transport.allocate(own.size(), Content::timing_only));
      if (transport.rank() > 0) return Duration{};
      return nanoseconds(repeated_copy(transport, own, {source.data(), own.size()}));
    })[0];
  };
  CHECK(ps_per_byte(Home::with(0)) == about(20 + 40 + 40));
  CHECK(ps_per_byte(Home::first_touch()) == about(20 + 40 + 40));
  CHECK(ps_per_byte(Home::with(1)) == about(20 + 50 + 40));
  CHECK(ps_per_byte(Home::with(2)) == about(20 + 80 + 40));
  CHECK(ps_per_byte(Home::interleaved()) == about(20 + (40 + 50 + 80) / 3.0 + 40));
  CHECK(ps_per_byte(Home::partitioned()) == about(20 + (40 + 50 + 80) / 3.0 + 40));
  CHECK(ps_per_byte(Home::with(2), 5) == about(1000.0 / 5));
}

TEST_CASE("data that another core wrote costs by distance, and so does taking it back") {
  const auto [core, line, read, write] = GENERATE(table<int, double, double, double>(
      {{1, 40, 30, 35}, {4, 100, 50, 120}, {16, 300, 100, 250}}));
  const auto times = PaperMachine().run({0, core}, [](Transport& transport) {
    const auto block = share(transport, 8 * kib);
    std::array<std::byte, 8 * kib> own{};
    if (transport.rank() == 0) transport.copy(block.data(), own);
    idle_until_ms(transport, 2 - transport.rank());
    return timed(transport, [&] {
      if (transport.rank() == 1) transport.copy(own.data(), {block.data(), own.size()});
      if (transport.rank() == 0) transport.copy(block.data(), own);
    });
  });
  CHECK(times[1] == ns(line + 1 + 8.192 * (20 + read)));
  CHECK(times[0] == ns(1 + 8.192 * (20 + write)));
}

TEST_CASE("a copy loses some latencies before it streams") {
  PaperMachine machine;
  machine.parameters.ramp_latencies = 2;
  const auto times = machine.run({0, 4}, [](Transport& transport) {
    const auto block = share(transport, 768);
    std::array<std::byte, 768> own{};
    return timed(transport, [&] { transport.copy(own.data(), {block.data(), own.size()}); });
  });
  CHECK(times[1] == ns(100 + 2 * 100 * 768.0 / (768 + 256) + 1 + 0.768 * (20 + 50)));
}

TEST_CASE("a copy that goes on where the last one ended is streaming already") {
  PaperMachine machine;
  machine.parameters.ramp_latencies = 2;
  const auto second_copy_at = [&](std::size_t offset) {
    return machine.run({0, 4}, [=](Transport& transport) {
      const auto block = share(transport, page_bytes);
      std::array<std::byte, 768> own{};
      transport.copy(own.data(), {block.data(), own.size()});
      return timed(transport,
                   [&] { transport.copy(own.data(), {block.data() + offset, own.size()}); });
    })[1];
  };
  CHECK(second_copy_at(768) == ns(1 + 0.768 * (20 + 50)));
  CHECK(second_copy_at(2048) - second_copy_at(768) == ns(100 + 2 * 100 * 768.0 / (768 + 256)));
}

TEST_CASE("transfers between L3s share the directory of their home") {
  PaperMachine machine;
  machine.parameters.home_gbps = 10;
  // Ranks 1 and 3 each read what their neighbour wrote, so only the pages' home is common to both.
  const auto time_with = [&](Home home) {
    return machine.run({0, 4, 8, 12}, [=](Transport& transport) {
      const auto block = share(transport, 256 * kib, home);
      std::byte* part = block.data() + transport.rank() / 2 * 128 * kib;
      std::vector<std::byte> own(64 * kib);
      if (transport.rank() % 2 == 0) transport.copy(part, own);
      idle_until_ms(transport, 1);
      return timed(transport, [&] { transport.copy(own.data(), {part, own.size()}); });
    })[1];
  };
  CHECK(time_with(Home::partitioned()) == ns(65536 / 10.0));
  CHECK(time_with(Home::with(0)) == ns(2 * 65536 / 10.0));
}

TEST_CASE("a first touch faults each page once") {
  const auto times = PaperMachine().run({0}, [](Transport& transport) {
    const std::array<std::byte, 8 * kib> data{};
    const Bytes fresh = transport.allocate(data.size(), Content::real);
    return timed(transport, [&] { transport.copy(fresh.data(), data); });
  });
  CHECK(times[0] == ns(2 * 500 + 1 + 8.192 * (20 + 40)));
}

TEST_CASE("a kernel copy pays for the call, each page and each byte") {
  CHECK(kernel_copies({0, 1}, 64 * kib)[1] == ns(1000 + 16 * 100 + 1 + 65.536 * 25));
}

TEST_CASE("the kernel's copy has its own cost for what is not in L2") {
  PaperMachine machine;
  machine.parameters.cma_miss_ps_per_byte = 7;
  const double extra_ns =
      kernel_copies({0, 1}, 2 * mib, machine)[1] - kernel_copies({0, 1}, 2 * mib)[1];
  CHECK(extra_ns == ns(2 * 7 * 2.0 * mib / 1000));
}

TEST_CASE("kernel copies from one page table take turns at its lock") {
  // A contended pin takes 110 ns and one line transfer, for each of the three readers.
  for (const auto& [cores, line] : {std::pair{std::vector{0, 1, 2, 3}, 40},
                                    {std::vector{0, 8, 16, 24}, (300 + 300 + 150) / 3}}) {
    const auto times = kernel_copies(cores, 64 * kib);
    for (int reader = 1; reader <= 3; ++reader) {
      CHECK(times[reader] == ns(1000 + 16 * 3 * (110 + line) + 1 + 65.536 * 25));
    }
  }
}

TEST_CASE("kernel copies from different page tables of one process do not contend") {
  const auto time_with = [](double page_kib) {
    PaperMachine machine;
    machine.parameters.page_kib = page_kib;
    RemoteAddress source;
    return machine.run({0, 1, 2}, [&](Transport& transport) {
      const Bytes buffer = transport.allocate(8 * mib, Content::timing_only);
      if (transport.rank() == 0) source = RemoteAddress::of(buffer.data());
      Duration time{};
      for (int round = 1; round <= 2 && transport.rank() > 0; ++round) {
        idle_until_ms(transport, round);
        time = timed(transport, [&] {
          transport.read_remote(buffer.first(64 * kib), 0, source + transport.rank() * 2 * mib);
        });
      }
      return time;
    })[1];
  };
  CHECK(time_with(4) == ns(1000 + 16 * 100 + 1 + 65.536 * 25));
  // With pages of 64 KiB, one table maps 512 MiB.
  CHECK(time_with(64) == ns(1000 + 2 * (110 + 40) + 1 + 65.536 * 25));
}

TEST_CASE("larger pages take fewer faults, each of which clears more bytes") {
  const auto time_of_faults = [](double page_kib, double huge_page_kib, std::size_t bytes) {
    PaperMachine machine;
    machine.parameters.page_kib = page_kib;
    machine.parameters.huge_page_kib = huge_page_kib;
    return machine.run({0}, [&](Transport& transport) {
      const std::vector<std::byte> data(bytes);
      transport.copy(transport.allocate(bytes, Content::timing_only).data(), data);
      return transport.fault_time();
    })[0];
  };
  CHECK(time_of_faults(4, 0, 4 * mib) == ns(1024 * 500));
  CHECK(time_of_faults(64, 0, 4 * mib) == ns(64 * (500 + 60 * 1.024 * 30)));
  CHECK(time_of_faults(4, 2048, 4 * mib) == ns(2 * (500 + 2044 * 1.024 * 30)));
  CHECK(time_of_faults(4, 2048, mib) == ns(256 * 500));
}

TEST_CASE("an L3 may drop what a kernel copy has read from another, but not a plain copy's") {
  PaperMachine machine;
  machine.parameters.cma_cached_share = 0;
  const double extra_ns =
      kernel_copies({0, 4}, 2 * mib, machine)[1] - kernel_copies({0, 4}, 2 * mib)[1];
  CHECK(extra_ns == ns((100 - 40) + 50 * 2.0 * mib / 1000));

  const auto times = machine.run({0, 4}, [](Transport& transport) {
    const auto block = share(transport, 2 * mib);
    const Bytes own = transport.allocate(2 * mib, Content::timing_only);
    return nanoseconds(repeated_copy(transport, own, {block.data(), own.size()}));
  });
  CHECK(times[1] == about(20 + 10 + 10));
}

TEST_CASE("a reader cannot overtake the sibling that fetches the same data") {
  const auto times = read_after_write({}, {0, 16, 17}, 8 * kib);
  CHECK(times[1] == ns(300 + 1 + 8.192 * (20 + 100)));
  CHECK(times[2] == ns(times[1]));
}

TEST_CASE("only the end of a long write is still in the writer's L1") {
  PaperMachine machine;
  machine.parameters.read_peer_l1_ps_per_byte = 50;
  const auto extra_ns = [&](std::size_t bytes) {
    return read_after_write(machine, {0, 1}, bytes)[1] - read_after_write({}, {0, 1}, bytes)[1];
  };
  CHECK(extra_ns(8 * kib) == ns(8.192 * 50));
  CHECK(extra_ns(128 * kib) == ns(32.768 * 50));
}

TEST_CASE("a reader in another socket delays the readers in the writer's") {
  PaperMachine machine;
  machine.parameters.remote_reader_ns = 64;
  const auto extra_ns = [&](int other_reader, std::size_t bytes) {
    const std::vector cores{0, 1, other_reader};
    return read_after_write(machine, cores, bytes)[1] - read_after_write({}, cores, bytes)[1];
  };
  CHECK(extra_ns(16, 8) == ns(64));
  CHECK(extra_ns(16, 8 * kib) == ns(64 * 8192.0 / 1024));
  CHECK(extra_ns(8, 8) == 0);
  CHECK(extra_ns(8, 8 * kib) == 0);
}

TEST_CASE("ranks that share a core, or run on an efficiency core, are slower") {
  PaperMachine machine;
  machine.parameters.smt_speed = 0.5;
  machine.parameters.efficiency_core_speed = 0.25;
  machine.parameters.relative_ipc = 2;
  machine.topology.threads[1].location.core = 0;
  machine.topology.cores[2].is_efficiency_core = true;
  const auto instructions = [&](const std::vector<int>& threads) {
    return machine.run(threads, [](Transport& transport) {
      return timed(transport, [&] { transport.charge({400}); });
    })[0];
  };
  CHECK(instructions({0, 3}) == ns(100));
  CHECK(instructions({0, 1}) == ns(200));
  CHECK(instructions({2}) == ns(400));
  CHECK(private_copies(machine, {0, 1}, 64 * kib)[0] == about(2 * 20));
  CHECK(private_copies(machine, {2}, 64 * kib)[0] == about(4 * 20));
}

TEST_CASE("a mapping pays for the call and for each page") {
  const auto times = PaperMachine().run({0}, [](Transport& transport) {
    const Bytes buffer = transport.allocate(16 * kib, Content::timing_only);
    return timed(transport,
                 [&] { transport.map_remote(0, RemoteAddress::of(buffer.data()), buffer.size()); });
  });
  CHECK(times[0] == ns(2000 + 4 * 500));
}

TEST_CASE("a cache judges by distinct bytes, however often they are used") {
  Cache cache(mib);
  const Cache::Stamp old = cache.admit(100 * kib);
  Cache::Stamp busy = cache.admit(300 * kib);
  for (int use = 0; use < 1000; ++use) {
    cache.drop(busy, 300 * kib);
    busy = cache.admit(300 * kib);
  }
  CHECK(cache.share_held(old) == 1);
  cache.admit(624 * kib);
  CHECK(cache.share_held(old) == 0.5);
  cache.admit(3 * mib);
  CHECK(cache.share_held(old) == 0);
}

TEST_CASE("an interval map agrees with an array") {
  std::mt19937 random(7);
  // Many short changes make more runs than a block holds, and long ones then span blocks.
  std::vector<int> expected(GENERATE(200, 5000));
  IntervalMap<int> map(expected.size(), 0);
  for (int change = 1; change < 3000; ++change) {
    const std::size_t begin = random() % expected.size();
    const std::size_t longest =
        std::min<std::size_t>(expected.size() - begin, change % 200 == 0 ? 2000 : 20);
    const std::size_t end = begin + 1 + random() % longest;
    if (random() % 4 == 0) {
      map.join(begin, end, [](int, auto, auto) {}) = change;
      for (std::size_t at = begin; at < end; ++at) expected[at] = change;
    } else {
      map.update(begin, end, [](int& value, auto, auto) { ++value; });
      for (std::size_t at = begin; at < end; ++at) ++expected[at];
    }
    std::vector<int> found;
    map.all_of(0, expected.size(), [&](int value, std::size_t bytes) {
      found.insert(found.end(), bytes, value);
      return true;
    });
    REQUIRE(found == expected);
    REQUIRE(map.at(end - 1) == expected[end - 1]);
  }
}

}  // namespace shmsim::test
