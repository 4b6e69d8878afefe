// One test of every queue design, natively and simulated.
#include <random>

#include "shmsim/algorithms/queues/queue_design.hpp"
#include "support/back_ends.hpp"
#include "support/catch.hpp"
#include "support/registry.hpp"

namespace shmsim::test {
namespace {

/// A library with that queue design, at its default sizes or at the smallest that work.
Library library_with(const QueueDesign& design, bool cramped) {
  std::vector<Setting> settings{
      {"queue", std::string(design.name)}, {"eager_limit", "4K"}, {"cma", "off"}};
  const auto shrink = [&](const char* key, std::size_t Geometry::* field, const char* value) {
    if (cramped && design.geometry.*field != 0) settings.push_back({key, value});
  };
  shrink("slots", &Geometry::slots, "2");
  shrink("slot_bytes", &Geometry::slot_bytes, "72");
  shrink("ring_bytes", &Geometry::ring_bytes, "400");
  shrink("cells", &Geometry::cells, "2");
  shrink("cell_bytes", &Geometry::cell_bytes, "200");
  shrink("box_threshold", &Geometry::box_threshold, "3");
  shrink("box_limit", &Geometry::box_limit, "2");
  return {registry(), "shmsim", settings};
}

/// Messages whose length and bytes both sides derive from the sender and their number.
class Stream {
 public:
  Stream(int sender, std::size_t max_bytes) : random_(sender + 1), max_bytes_(max_bytes) {}

  /// Mostly short, so that records start at every offset of a ring.
  ConstBytes next() {
    const std::size_t limit = random_() % 8 == 0 ? max_bytes_ : std::min(max_bytes_, 80UL);
    return ConstBytes(noise()).subspan(random_() % kib, random_() % (limit + 1));
  }

  void receive(Comm& comm, int from) {
    const Status status = comm.wait_for_status(comm.irecv(room_, from, 0));
    check(ConstBytes(room_).first(status.bytes));
  }

  void check(ConstBytes arrived) {
    if (!std::ranges::equal(arrived, next())) throw RunError("a message is wrong or out of order");
  }

 private:
  static const std::vector<std::byte>& noise() {
    static const std::vector<std::byte> bytes = [] {
      std::vector<std::byte> all(64 * kib);
      std::ranges::generate(all,
                            [random = std::mt19937()]() mutable { return std::byte(random()); });
      return all;
    }();
    return bytes;
  }

  std::minstd_rand random_;
  std::size_t max_bytes_;
  std::vector<std::byte> room_ = std::vector<std::byte>(max_bytes_);
};

/// All others send to rank 0, which receives from any source.
void fan_in(Comm& comm, int messages, std::size_t max_bytes) {
  std::vector<Stream> streams;
  streams.reserve(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank) streams.emplace_back(rank, max_bytes);
  if (comm.rank() > 0) {
    for (int sent = 0; sent < messages; ++sent) comm.send(streams[comm.rank()].next(), 0, 0);
    return;
  }
  std::vector<std::byte> buffer(max_bytes);
  for (int left = messages * (comm.size() - 1); left > 0; --left) {
    const Status status = comm.wait_for_status(comm.irecv(buffer, any_source, 0));
    streams[status.source].check(ConstBytes(buffer).first(status.bytes));
  }
}

template <class BackEnd>
void with_every_design(int ranks, const std::function<void(Comm&)>& body,
                       bool also_cramped = true) {
  for (const QueueDesign& design : built_in_queues()) {
    for (const bool cramped : {false, true}) {
      if (cramped && !also_cramped) continue;
      CAPTURE(design.name, cramped);
      CHECK_NOTHROW(BackEnd::run(library_with(design, cramped), ranks, [&](Comm& comm) {
        body(comm);
        return std::string();
      }));
    }
  }
}

}  // namespace

TEMPLATE_TEST_CASE("messages keep their order over many laps", "", Simulated, Native) {
  with_every_design<TestType>(2, [](Comm& comm) { fan_in(comm, 3000, 40 * kib); });
}

TEMPLATE_TEST_CASE("many senders lose nothing", "", Simulated, Native) {
  with_every_design<TestType>(7, [](Comm& comm) { fan_in(comm, 400, 6 * kib); });
}

TEMPLATE_TEST_CASE("distant senders share a receiver's few cells", "", Simulated, Native) {
  const Library library(registry(), "mpich-5", {{"cells", "2"}, {"cma", "off"}});
  // Two of the senders share the receiver's L3, and four do not.
  CHECK_NOTHROW(TestType::run(library, 7, [](Comm& comm) {
    fan_in(comm, 200, 20 * kib);
    return std::string();
  }));
}

TEMPLATE_TEST_CASE("a full queue blocks its sender until the receiver enters the library", "",
                   Simulated, Native) {
  using namespace std::chrono_literals;
  with_every_design<TestType>(2, [](Comm& comm) {
    Stream stream(0, 200);
    comm.message_barrier();
    Instant came{};
    if (comm.rank() == 1) {
      comm.transport().compute(5ms);
      came = comm.transport().now();
      for (int message = 0; message < 4000; ++message) stream.receive(comm, 0);
      comm.send(bytes_of(came), 0);
      return;
    }
    for (int message = 0; message < 4000; ++message) comm.send(stream.next(), 1, 0);
    const Instant done = comm.transport().now();
    comm.recv(writable_bytes_of(came), 1);
    if (done < came) throw RunError("4000 messages went into a queue that cannot hold them");
  });
}

TEMPLATE_TEST_CASE("a ring of full queues does not deadlock", "", Simulated, Native) {
  const int ranks = GENERATE(1, 3);
  with_every_design<TestType>(ranks, [](Comm& comm) {
    const int previous = (comm.rank() + comm.size() - 1) % comm.size();
    Stream outgoing(comm.rank(), 4 * kib);
    Stream incoming(previous, 4 * kib);
    for (int message = 0; message < 500; ++message) {
      comm.send(outgoing.next(), (comm.rank() + 1) % comm.size(), 0);
    }
    for (int message = 0; message < 500; ++message) incoming.receive(comm, previous);
  });
}

TEMPLATE_TEST_CASE("two million messages survive stress", "", Simulated, Native) {
  // A million each way, in bursts that fill the queues. Natively that takes a core for each rank.
#ifdef NDEBUG
  static constexpr int bursts = 10'000;
#else
  static constexpr int bursts = 200;  // The sanitizers are too slow for more.
#endif
  const auto exchange = [](Comm& comm) {
    const int peer = 1 - comm.rank();
    Stream outgoing(comm.rank(), 300);
    Stream incoming(peer, 300);
    for (int burst = 0; burst < bursts; ++burst) {
      for (int message = 0; message < 100; ++message) comm.send(outgoing.next(), peer, 0);
      for (int message = 0; message < 100; ++message) incoming.receive(comm, peer);
    }
  };
  with_every_design<TestType>(2, exchange, /*also_cramped=*/false);
}

TEST_CASE("a footprint grows with the pairs or with the ranks, as the design does") {
  const auto footprint = [](std::string_view name, int ranks) {
    return queue_footprint(library_with(registry().queue(name), false).messaging(), ranks);
  };
  // 64 cells of 16 KiB for each rank, and a page for the ends of its queues.
  CHECK(footprint("nemesis", 64) == 64 * (64 * 16 * kib + page_bytes));
  // For each pair 16 slots of 2 KiB and a padded counter, and a page more for each rank.
  CHECK(footprint("fastforward", 64) == 64 * (64 * (16 * 2 * kib + 128) + page_bytes));
}

}  // namespace shmsim::test
