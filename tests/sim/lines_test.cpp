#include <algorithm>
#include <numeric>

#include "paper_machine.hpp"

namespace shmsim::test {

using sim::Transport;

namespace {

/// All but rank 0 add to one word at the same moment.
Duration add_together(Transport& transport) {
  const auto block = share(transport, line_bytes);
  idle_until_ms(transport, 1);
  if (transport.rank() == 0) return Duration{};
  return timed(transport, [&] { transport.fetch_add(word_at(block.data()), 1, relaxed); });
}

}  // namespace

TEST_CASE("a flag crosses in two transfers, whose cost is that of the distance") {
  const auto [reader, line_ns] =
      GENERATE(table<int, double>({{1, 40}, {4, 100}, {8, 150}, {16, 300}}));
  const auto times = PaperMachine().run({0, reader}, [](Transport& transport) {
    const auto block = share(transport, line_bytes);
    if (transport.rank() == 0) {
      idle_until_ms(transport, 1);
      transport.store(word_at(block.data()), 1, release);
    } else {
      transport.wait_while(word_at(block.data()), 0);
    }
    return transport.now() - Instant(std::chrono::milliseconds(1));
  });
  CHECK(times[0] == ns(1));  // The store is posted.
  // It takes the line from the reader, who fetches it back.
  CHECK(times[1] == ns(2 * line_ns + 1));
}

TEST_CASE("a line that leaves its L3 goes by way of its home") {
  // Cores 0 and 4 are 100 ns apart, but rank 2's memory is in the other socket.
  const auto times = PaperMachine().run({0, 4, 16}, [](Transport& transport) {
    const auto block = share(transport, line_bytes, Home::with(2));
    if (transport.rank() == 0) transport.store(word_at(block.data()), 1, release);
    idle_until_ms(transport, 1);
    return timed(transport, [&] { transport.load(word_at(block.data()), acquire); });
  });
  CHECK(times[1] == ns(300 + 1));
}

TEST_CASE("false sharing costs more than padding") {
  constexpr int rounds = 100;
  const auto slowest = [](std::size_t spacing) {
    return std::ranges::max(PaperMachine().run({0, 1}, [=](Transport& transport) {
      const auto block = share(transport, 2 * line_bytes);
      return timed(transport, [&] {
        for (int round = 0; round < rounds; ++round) {
          transport.fetch_add(word_at(block.data() + transport.rank() * spacing), 1, relaxed);
        }
      });
    }));
  };
  // Padded, rank 1 fetches its line once.
  CHECK(slowest(line_bytes) == ns(40 + rounds * 5));
  // Otherwise the line moves after every second one of the 200 additions.
  CHECK(slowest(sizeof(Word)) == Approx(rounds * (40 + 5)).epsilon(0.01));
}

TEST_CASE("writers to one line take turns") {
  // Each takes the line from the other socket, after all before it.
  const auto apart = PaperMachine().run({0, 16, 4, 20, 8, 24}, add_together);
  for (int writer = 1; writer <= 5; ++writer) CHECK(apart[writer] == ns(writer * 300 + 5));
  // It crosses to an L3 once for all who ask from there.
  CHECK(PaperMachine().run({0, 16, 4, 17, 5, 18}, add_together)[5] == ns(2 * 300 + 3 * 40 + 5));
}

TEST_CASE("writers that queue for a line follow each other sooner than a whole transfer") {
  PaperMachine machine;
  machine.parameters.line_handover_ns = 20;
  machine.parameters.line_queue_share = 0.1;
  const auto times = machine.run({0, 16, 4, 20}, add_together);
  for (int writer = 1; writer <= 3; ++writer) {
    CHECK(times[writer] == ns(300 + (writer - 1) * (20 + 30) + 5));
  }
}

TEST_CASE("only a rank that has spun pays for leaving the spin, by a time that scatters") {
  constexpr int rounds = 200;
  PaperMachine machine;
  machine.parameters.wake_ns = 25;
  std::vector<double> wakes_ns;
  machine.run({0, 1, 2}, [&](Transport& transport) {
    const auto block = share(transport, line_bytes);
    for (int round = 0; round < rounds; ++round) {
      if (transport.rank() != 1) idle_until_ms(transport, 3 * round + 1 + transport.rank() / 2);
      if (transport.rank() == 0) transport.store(word_at(block.data()), round + 1, release);
      transport.wait_while(word_at(block.data()), round);
      const double time =
          in_nanoseconds((transport.now() - Instant()) % std::chrono::milliseconds(1));
      if (transport.rank() == 1) wakes_ns.push_back(time - (2 * 40 + 1));
      if (transport.rank() == 2) CHECK(time == ns(40 + 1));
    }
    return Duration{};
  });
  CHECK(std::reduce(wakes_ns.begin(), wakes_ns.end()) / rounds == Approx(25).epsilon(0.01));
  CHECK(std::ranges::min(wakes_ns) == Approx(0).margin(1));
  CHECK(std::ranges::max(wakes_ns) == Approx(50).margin(1));
}

TEST_CASE("a rank counts the shared lines that it is the first to write") {
  PaperMachine().run({0}, [](Transport& transport) {
    const auto block = share(transport, 2 * page_bytes);
    const std::array<std::byte, page_bytes> page{};
    for (int lap = 0; lap < 2; ++lap) {
      transport.store(word_at(block.data()), 1, release);
      transport.copy(block.data() + page_bytes, page);
      CHECK(transport.new_lines() == 1 + 64);
    }
    return Duration{};
  });
}

TEST_CASE("readers of one line overlap") {
  const auto times = PaperMachine().run({0, 16, 20, 24, 17}, [](Transport& transport) {
    const auto block = share(transport, line_bytes);
    idle_until_ms(transport, 1);
    return timed(transport, [&] { transport.load(word_at(block.data()), acquire); });
  });
  CHECK(times[0] == ns(1));
  CHECK(times[1] == ns(300 + 1));
  CHECK(times[2] == ns(8 + 300 + 1));
  CHECK(times[3] == ns(16 + 300 + 1));
  CHECK(times[4] == ns(300 + 1));  // It gets the copy that core 16 is bringing into their L3.
}

TEST_CASE("stores are posted until the buffer is full, and a fence waits for them") {
  const auto time_of = [](int stores, bool fence) {
    return PaperMachine().run({0, 4}, [=](Transport& transport) {
      const auto block = share(transport, page_bytes);
      return timed(transport, [&] {
        for (int line = 0; line < stores && transport.rank() == 1; ++line) {
          transport.store(word_at(block.data() + line * padded_word_bytes), 1, release);
        }
        if (fence) transport.fence(seq_cst);
      });
    })[1];
  };
  CHECK(time_of(8, false) == ns(8));
  CHECK(time_of(9, false) == ns(100 + 1));     // The ninth waits for the first.
  CHECK(time_of(4, true) == ns(100 + 3 + 5));  // Their misses overlap.
}

TEST_CASE("an atomic waits for the posted stores") {
  const auto times = PaperMachine().run({0, 4}, [](Transport& transport) {
    const auto parts = share(transport, 2 * page_bytes, Home::partitioned());
    return timed(transport, [&] {
      if (transport.rank() == 1) return;
      transport.store(word_at(parts.data() + page_bytes), 1, release);
      transport.fetch_add(word_at(parts.data()), 1, relaxed);
    });
  });
  CHECK(times[0] == ns(100 + 5));
}

TEST_CASE("a library's code runs only so far behind a store miss") {
  const auto time_of = [](double store_buffer_cycles, std::initializer_list<double> charges) {
    PaperMachine machine;
    machine.parameters.store_buffer_cycles = store_buffer_cycles;
    return machine.run({0, 4}, [&](Transport& transport) {
      const auto block = share(transport, line_bytes);
      return timed(transport, [&] {
        if (transport.rank() == 0) return;
        transport.store(word_at(block.data()), 1, release);
        for (const double cycles : charges) transport.charge({cycles});
      });
    })[1];
  };
  CHECK(time_of(0, {100}) == ns(1 + 50));
  CHECK(time_of(60, {60}) == ns(1 + 30));
  // The last 40 cycles run after the miss, however the code is divided.
  CHECK(time_of(60, {100}) == ns(100 + 20));
  CHECK(time_of(60, {50, 30, 20}) == ns(100 + 20));
}

TEST_CASE("a warm ring costs on its first lap what it does on later ones") {
  const auto laps_ns = [](bool warm_rings) {
    std::vector<double> laps;
    const auto body = [&](Transport& transport) {
      const auto block = share(transport, 8 * line_bytes);
      Duration lap{};
      for (int step = 0; step < 16; ++step) {
        Word* word = word_at(block.data() + step % 8 * line_bytes);
        idle_until_ms(transport, 2 * step + 1 + transport.rank());
        if (transport.rank() == 1) {
          transport.load(word, acquire);
          continue;
        }
        const Duration store = timed(transport, [&] { transport.store(word, 1, seq_cst); });
        if (step % 8 > 0) lap += store;
        if (step % 8 == 7) laps.push_back(in_nanoseconds(std::exchange(lap, {})));
      }
      return Duration{};
    };
    PaperMachine().run({0, 4}, body, {.warm_rings = warm_rings});
    return laps;
  };
  CHECK(laps_ns(false) == std::vector<double>{7 * (1 + 5), 7 * (100 + 5)});
  CHECK(laps_ns(true) == std::vector<double>{7 * (100 + 5), 7 * (100 + 5)});
}

TEST_CASE("the one reader of a dirty line owns it sooner") {
  const auto times = PaperMachine().run({0, 4}, [](Transport& transport) {
    const auto block = share(transport, line_bytes);
    return timed(transport, [&] {
      if (transport.rank() == 0) return;
      transport.fetch_add(word_at(block.data()), transport.load(word_at(block.data()), relaxed),
                          relaxed);
    });
  });
  CHECK(times[1] == ns(100 + 1 + 100 / 2.0 + 5));
}

TEST_CASE("a compare-exchange that fails is retried before the line leaves") {
  const auto times = PaperMachine().run({0, 16, 4, 20, 8, 24}, [](Transport& transport) {
    const auto block = share(transport, line_bytes);
    idle_until_ms(transport, 1);
    return timed(transport, [&] {
      for (std::uint64_t seen = 0; transport.rank() > 0;) {
        const std::uint64_t found =
            transport.compare_exchange(word_at(block.data()), seen, seen + 1, relaxed);
        if (found == std::exchange(seen, found)) return;
      }
    });
  });
  CHECK(times[5] == ns(5 * (300 + 5)));
}

TEST_CASE("a writer that has waited has come part of the way") {
  PaperMachine machine;
  machine.parameters.line_queue_share = 0.5;
  const auto times = machine.run({0, 16, 4, 20}, add_together);
  CHECK(times[3] == ns(300 + 2 * 150 + 5));
}

TEST_CASE("the lines just past the pair of one that missed come sooner") {
  PaperMachine machine;
  machine.parameters.line_ahead_share = 0.75;
  const auto two_loads = [&](std::size_t first, std::size_t second) {
    return machine.run({0, 4}, [=](Transport& transport) {
      const auto block = share(transport, page_bytes);
      return timed(transport, [&] {
        transport.load(word_at(block.data() + first * line_bytes), acquire);
        transport.load(word_at(block.data() + second * line_bytes), acquire);
      });
    })[1];
  };
  CHECK(two_loads(0, 1) == ns(2 * (100 + 1)));
  CHECK(two_loads(0, 2) == ns(100 + 1 + 75 + 1));
  CHECK(two_loads(0, 5) == ns(2 * (100 + 1)));
}

TEST_CASE("prefetches overlap their misses") {
  const auto times = PaperMachine().run({0, 4}, [](Transport& transport) {
    const auto block = share(transport, page_bytes);
    return timed(transport, [&] {
      for (int line = 0; line < 4; ++line) transport.prefetch(block.data() + line * line_bytes);
      for (int line = 0; line < 4; ++line) {
        transport.load(word_at(block.data() + line * line_bytes), acquire);
      }
    });
  });
  CHECK(times[1] == ns(3 * 8 + 100 + 1));
}

TEST_CASE("a scan of more words finds a change later") {
  const int words = GENERATE(1, 11, 51);
  const auto times = PaperMachine().run({0, 1}, [=](Transport& transport) {
    const auto block = share(transport, page_bytes, Home::with(1));
    if (transport.rank() == 0) {
      idle_until_ms(transport, 1);
      transport.store(word_at(block.data()), 1, release);
    } else {
      Transport::Poller poller(transport, words);
      for (int key = 0; key < words; ++key) {
        poller.watch(key, word_at(block.data() + key * line_bytes), 0);
      }
      CHECK(poller.wait().key == 0);
    }
    return transport.now() - Instant(std::chrono::milliseconds(1));
  });
  CHECK(times[1] == ns(2 * 40 + 1 + 2.0 * (words - 1) / 2));  // Half a pass over the others.
}

TEST_CASE("small and large accesses see each other's effects") {
  const auto times = PaperMachine().run({0, 4}, [](Transport& transport) {
    const auto block = share(transport, page_bytes);
    std::array<std::byte, page_bytes> page{};
    if (transport.rank() == 1) {
      for (std::size_t at = 0; at < page_bytes; at += line_bytes) {
        write(transport, block.data() + at, at);
      }
      idle_until_ms(transport, 2);
      return timed(transport, [&] { read<int>(transport, block.data() + kib); });
    }
    idle_until_ms(transport, 1);
    const Duration reading =
        timed(transport, [&] { transport.copy(page.data(), {block.data(), page_bytes}); });
    transport.copy(block.data(), page);
    return reading;
  });
  CHECK(times[0] == ns(100 + 1 + 4096 * (0.020 + 0.050)));  // All of it is in the other L3.
  CHECK(times[1] == ns(100 + 1 + 4 * 0.010));  // And then all of it is gone from there.
}

}  // namespace shmsim::test
