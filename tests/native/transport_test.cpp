#include "shmsim/native/transport.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <numeric>

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "shmsim/algorithms/transport/access.hpp"
#include "shmsim/native/launcher.hpp"
#include "support/catch.hpp"
#include "support/child.hpp"
#include "support/expect.hpp"
#include "support/skip.hpp"

namespace shmsim::native {
namespace {

using Catch::Contains;
using test::complaint_of;
using test::expect;

template <class Body>
LaunchResult run(int ranks, Body body) {
  return launch(round_robin_affinities(ranks), [&](Transport& transport) {
    body(transport);
    return std::string();
  });
}

Bytes share(Transport& transport, std::size_t bytes, Home home = Home::with(0)) {
  return transport.allocate_shared(Group::whole_job(transport.size()), bytes, home, "test");
}

void meet(Transport& transport) {
  Transport::deallocate_shared(share(transport, 0));
}

long page_faults() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_minflt;
}

/// A job of this process alone, attached without our launcher.
Job lone_job() {
  return {.allgather = [](ConstBytes own, Bytes all) { std::ranges::copy(own, all.begin()); }};
}

TEST_CASE("a rank knows its location, and is pinned there") {
  std::vector<Affinity> affinities = round_robin_affinities(3);
  affinities[2].location.socket = 1;
  const LaunchResult result = launch(affinities, [](Transport& transport) {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    return fmt::format("{} of {} on {} of {}, socket {}", transport.rank(), transport.size(),
                       sched_getcpu(), CPU_COUNT(&allowed), transport.location(2).socket);
  });
  CHECK(result.pin_failure.empty());
  for (int rank = 0; rank < 3; ++rank) {
    CHECK(result.reports[rank] ==
          fmt::format("{} of 3 on {} of 1, socket 1", rank, affinities[rank].os_index));
  }
}

TEST_CASE("compute takes at least its duration") {
  const Transport transport(lone_job());
  const Instant start = transport.now();
  transport.compute(std::chrono::milliseconds(2));
  CHECK(transport.now() - start >= std::chrono::milliseconds(2));
}

TEST_CASE("atomic operations return the previous value") {
  Word word{5};
  CHECK(Transport::exchange(&word, 7, acq_rel) == 5);
  CHECK(Transport::fetch_add(&word, 2, relaxed) == 7);
  CHECK(Transport::compare_exchange(&word, 8, 1, acq_rel) == 9);
  CHECK(Transport::compare_exchange(&word, 9, 1, acq_rel) == 9);
  CHECK(Transport::load(&word, acquire) == 1);
}

TEST_CASE("sixteen ranks take turns, however few the cores") {
  constexpr std::uint64_t rounds = 50;
  REQUIRE_NOTHROW(run(16, [](Transport& transport) {
    Word* turn = word_at(share(transport, sizeof(Word)).data());
    for (std::uint64_t round = 0; round < rounds; ++round) {
      const std::uint64_t mine = round * 16 + transport.rank();
      wait_for_count(transport, turn, mine);
      expect(Transport::fetch_add(turn, 1, release) == mine);
    }
  }));
}

TEST_CASE("copies move exactly their bytes, at any alignment") {
  const Stores stores = GENERATE(Stores::plain, Stores::streaming);
  std::array<unsigned char, 300> source{};
  std::iota(source.begin(), source.end(), 1);
  for (const std::size_t offset : {0, 1, 17, 63}) {
    for (std::size_t bytes = 0; bytes <= 260; ++bytes) {
      alignas(line_bytes) std::array<std::byte, 400> found{};
      std::array<std::byte, 400> right{};
      const ConstBytes from = bytes_of(source).subspan(3, bytes);
      Transport::copy(found.data() + offset, from, stores);
      std::ranges::copy(from, right.begin() + offset);
      CAPTURE(bytes, offset);
      REQUIRE(found == right);
    }
  }
  Transport::copy(nullptr, {}, stores);
}

TEST_CASE("a release store publishes streaming stores") {
  using Block = std::array<std::uint64_t, 32>;
  REQUIRE_NOTHROW(run(2, [](Transport& transport) {
    const Bytes shared = share(transport, page_bytes);
    Word* step = word_at(shared.data());
    std::byte* data = shared.data() + 2 * line_bytes;
    for (std::uint64_t round = 0; round < 5000; ++round) {
      Block block;
      block.fill(round + 1);
      wait_for_count(transport, step, 2 * round + transport.rank());
      if (transport.rank() == 0) Transport::copy(data, bytes_of(block), Stores::streaming);
      if (transport.rank() == 1) expect(read<Block>(transport, data) == block);
      Transport::store(step, 2 * round + transport.rank() + 1, release);
    }
  }));
}

TEST_CASE("a poller reports changed words in turn, until they are watched anew or forgotten") {
  Transport transport(lone_job());
  std::array<Word, 4> words{};
  Transport::Poller poller(transport, 4);
  CHECK_FALSE(poller.poll());
  for (int key = 0; key < 4; ++key) poller.watch(key, &words[key], 0);
  CHECK_FALSE(poller.poll());

  words[1].bits = 10;
  words[3].bits = 30;
  CHECK(poller.wait().key == 1);
  CHECK(poller.wait().key == 3);
  CHECK(poller.poll()->value == 10);

  poller.forget(1);
  poller.forget(1);
  CHECK(poller.wait().key == 3);
  CHECK(poller.wait().key == 3);
  poller.watch(3, &words[3], 30);
  CHECK_FALSE(poller.poll());
}

TEST_CASE("every wait calls the idle hook") {
  Word word{};
  Job job = lone_job();
  job.oversubscribed = GENERATE(false, true);
  job.idle = [&](bool /*is_new_wait*/) { ++word.bits; };
  Transport transport(job);
  CHECK(transport.wait_while(&word, 0) == 1);
  Transport::Poller poller(transport, 1);
  poller.watch(0, &word, 1);
  CHECK(poller.wait().value == 2);
}

TEST_CASE("shared memory is aligned, zeroed, shared and already mapped, whatever its home") {
  const Home home =
      GENERATE(Home::first_touch(), Home::with(2), Home::interleaved(), Home::partitioned());
  const std::size_t pages = GENERATE(1, 1000);
  REQUIRE_NOTHROW(run(3, [&](Transport& transport) {
    const Bytes shared = share(transport, pages * page_bytes - 8, home);
    expect(RemoteAddress::of(shared.data()).bits % page_bytes == 0);
    const long faults_before = page_faults();
    for (std::size_t at = 0; at < shared.size(); at += page_bytes) {
      expect(Transport::exchange(word_at(&shared[at]) + transport.rank(), 7, relaxed) == 0);
    }
    // AddressSanitizer's shadow adds a page for every eight.
    expect(page_faults() - faults_before < 200);
    meet(transport);
    const auto last =
        read<std::array<std::uint64_t, 4>>(transport, &shared[(pages - 1) * page_bytes]);
    expect(last == std::array<std::uint64_t, 4>{7, 7, 7, 0});
  }));
}

TEST_CASE("overlapping groups allocate side by side") {
  REQUIRE_NOTHROW(run(6, [](Transport& transport) {
    const int rank = transport.rank();
    const Group row({rank / 3 * 3 + 2, rank / 3 * 3, rank / 3 * 3 + 1}, 1);
    const Group column({rank % 3, rank % 3 + 3}, 2);
    for (int round = 0; round < 10; ++round) {
      const Group& group = round % 2 == 0 ? row : column;
      const Bytes shared = transport.allocate_shared(group, sizeof(Word), Home::with(1), "test");
      std::uint64_t all = 0;
      for (int member = 0; member < group.size(); ++member) all += 1U << group.job_rank(member);
      Transport::fetch_add(word_at(shared.data()), 1U << rank, release);
      expect(wait_for_count(transport, word_at(shared.data()), all) == all);
      Transport::deallocate_shared(shared);
    }
  }));
}

TEST_CASE("shared memory lasts for the last member, and no longer") {
  const auto mappings = [] {
    std::ifstream maps("/proc/self/maps");
    int count = 0;
    for (std::string line; std::getline(maps, line);) {
      if (line.find("memfd:shmsim test") != std::string::npos) ++count;
    }
    return count;
  };
  const auto descriptors = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  REQUIRE_NOTHROW(run(2, [&](Transport& transport) {
    const auto descriptors_before = descriptors();
    const Bytes shared = share(transport, page_bytes);
    expect(mappings() == 1);
    if (transport.rank() == 0) {
      write(transport, shared.data(), 42);
      Transport::deallocate_shared(shared);
    }
    meet(transport);
    if (transport.rank() == 1) {
      expect(read<int>(transport, shared.data()) == 42);
      Transport::deallocate_shared(shared);
    }
    // Only a mapping or a descriptor keeps a memfd alive.
    expect(mappings() == 0 && descriptors() == descriptors_before);
  }));
}

TEST_CASE("when shared memory is short, every member is told, and can go on") {
  const LaunchResult result = launch(round_robin_affinities(3), [](Transport& transport) {
    const std::string complaint = complaint_of([&] { share(transport, 1024 * 1024 * gib); });
    meet(transport);
    return complaint;
  });
  for (const std::string& report : result.reports) {
    CHECK_THAT(report, Contains("cannot get 1099511627776 KiB of shared memory for test"));
  }
}

TEST_CASE("a limit on file sizes is reported, and raises no signal") {
  const std::string complaint = test::in_child([] {
    const rlimit limit{mib, mib};
    expect(setrlimit(RLIMIT_FSIZE, &limit) == 0);
    return complaint_of([] { run(2, [](Transport& transport) { share(transport, 2 * mib); }); });
  });
  CHECK_THAT(complaint, Contains("cannot get 2048 KiB") && Contains("1024 KiB are available"));
}

TEST_CASE("CMA reads and writes another rank's private memory, and stops at a hole") {
  if (const std::string refusal = run(2, meet).cma_refusal; !refusal.empty()) {
    return test::skip("CMA, which is refused: " + refusal);
  }
  REQUIRE_NOTHROW(run(2, [](Transport& transport) {
    constexpr std::size_t bytes = 3 * mib;
    const int peer = 1 - transport.rank();
    const Bytes own = Transport::allocate(bytes + page_bytes, Content::real);
    std::ranges::fill(own, static_cast<std::byte>(10 + transport.rank()));
    expect(mprotect(&own[bytes], page_bytes, PROT_NONE) == 0);
    auto* addresses = reinterpret_cast<RemoteAddress*>(share(transport, page_bytes).data());
    addresses[transport.rank()] = RemoteAddress::of(own.data());
    meet(transport);

    std::vector<std::byte> fetched(bytes - 1);
    transport.read_remote(fetched, peer, addresses[peer] + 1);
    expect(std::ranges::count(fetched, static_cast<std::byte>(10 + peer)) == bytes - 1);
    // The kernel moves the first megabytes and reports success; only the next call fails.
    const std::string complaint =
        complaint_of([&] { transport.read_remote(fetched, peer, addresses[peer] + 100); });
    expect(complaint.ends_with("by CMA: Bad address"));
    meet(transport);

    transport.write_remote(peer, addresses[peer] + 5, bytes_of(std::byte{99}));
    meet(transport);
    expect(own[5] == std::byte{99} && own[4] == own[6]);
  }));
}

TEST_CASE("a native transport has no XPMEM") {
  CHECK_FALSE(Transport::has_xpmem());
  CHECK_THROWS_WITH(Transport::map_remote(0, {}, 8), Contains("lacks XPMEM"));
}

}  // namespace
}  // namespace shmsim::native
