#include "paper_machine.hpp"
#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/sim/endpoint.hpp"
#include "support/registry.hpp"

namespace shmsim::test {
namespace {

using Catch::Contains;
using sim::Transport;

/// When each rank ends.
std::vector<double> run_job(const Library& library, const std::vector<int>& cores,
                            const std::function<void(Comm&)>& body,
                            const sim::Options& options = {}) {
  const auto rank_main = [&](Transport& transport) {
    const auto endpoint = sim::make_endpoint(transport, library.messaging());
    Comm comm(*endpoint, library);
    body(comm);
    return transport.now().time_since_epoch();
  };
  return PaperMachine().run(cores, rank_main, options);
}

/// Every allreduce and alltoall, at sizes for each protocol.
void mixed_work(Comm& comm, Content content) {
  const Bytes in = comm.transport().allocate(comm.size() * 40 * kib, content);
  const Bytes out = comm.transport().allocate(in.size(), content);
  for (const std::size_t bytes : {8UL, 1000UL, 40 * kib}) {
    for (const Algorithm* algorithm : registry().algorithms(Collective::allreduce)) {
      const Choice choice = registry().parse(Collective::allreduce, algorithm->name);
      comm.run(Call::allreduce(in.first(bytes), out.first(bytes), Type::int32, {}), &choice);
      comm.transport().compute(nanoseconds(37 * comm.rank()));
    }
    comm.run(Call::alltoall(in, Blocks::equal(bytes), out, Blocks::equal(bytes)));
  }
}

class Accountant : public sim::Observer {
 public:
  void spent(int rank, sim::Activity activity, Instant from, Instant until,
             sim::Cause cause) override {
    const bool has_cause = cause.rank >= 0 && cause.issued <= cause.served && cause.served <= until;
    sound = sound && from == ends[rank] && until > from &&
            has_cause == (activity == sim::Activity::idle);
    ends[rank] = until;
  }

  std::map<int, Instant> ends;
  bool sound = true;
};

}  // namespace

TEST_CASE("neither running ahead, nor real payload, nor an observer changes any time") {
  const QueueDesign& design = GENERATE(from_range(built_in_queues()));
  CAPTURE(design.name);
  const Library library(registry(), "shmsim", {{"queue", std::string(design.name)}});
  const std::vector cores{0, 1, 2, 4, 9, 16, 17};
  const auto hollow = [](Comm& comm) { mixed_work(comm, Content::timing_only); };
  const std::vector<double> usual = run_job(library, cores, hollow);

  CHECK(run_job(library, cores, hollow) == usual);
  CHECK(run_job(library, cores, hollow, {.run_ahead = false}) == usual);
  CHECK(run_job(library, cores, [](Comm& comm) { mixed_work(comm, Content::real); }) == usual);

  Accountant accountant;
  CHECK(run_job(library, cores, hollow, {.observer = &accountant}) == usual);
  CHECK(accountant.sound);
  for (const auto& [rank, end] : accountant.ends) {
    CHECK(in_nanoseconds(end.time_since_epoch()) == usual[rank]);
  }
}

TEST_CASE("a deadlock says who waits for what") {
  const Library library(registry(), "shmsim");
  const Choice flags = registry().parse(Collective::barrier, "shm_central");
  const auto stuck = [&](Comm& comm) {
    comm.run(Call::barrier(), &flags);
    if (comm.rank() == 0) comm.recv({}, 1, 7);
    if (comm.rank() == 1) comm.ssend({}, 0, 8);
    if (comm.rank() == 2) comm.run(Call::barrier(), &flags);
  };
  CHECK_THROWS_WITH(
      run_job(library, {0, 1, 2, 3}, stuck),
      "deadlock: 3 of 4 ranks can never finish\n"
      "  rank 0 waits for a message from rank 1 (tag 7)\n"
      "  rank 1 waits for rank 0 to receive 0 bytes (tag 8)\n"
      "  rank 2 waits for the word at offset 128 of the central barrier to change from 1 "
      "(2 words watched)");
}

TEST_CASE("a flag barrier keeps a pending send moving") {
  const Library library(registry(), "shmsim", {{"cma", "off"}});
  const Choice flags = registry().parse(Collective::barrier, "shm_central");
  CHECK_NOTHROW(run_job(library, {0, 1}, [&](Comm& comm) {
    const Bytes data = comm.transport().allocate(mib, Content::timing_only);
    for (int round = 0; round < 2; ++round) {  // The first also sets the barrier up.
      Request sending = comm.rank() == 0 ? comm.isend(data, 1, 0) : Request{};
      if (comm.rank() == 1) comm.recv(data, 0, 0);
      comm.run(Call::barrier(), &flags);
      comm.wait(sending);
    }
  }));
}

TEST_CASE("an unexpected message costs the same under any eager limit above it") {
  const auto times_under = [](const char* limit) {
    return run_job(Library(registry(), "shmsim", {{"eager_limit", limit}}), {0, 1}, [](Comm& comm) {
      const Bytes data = comm.transport().allocate(64 * kib, Content::timing_only);
      for (int round = 0; round < 3; ++round) {
        if (comm.rank() == 0) comm.send(data, 1, 0);
        comm.message_barrier();
        if (comm.rank() == 1) comm.recv(data, 0, 0);
      }
    });
  };
  CHECK(times_under("1024G") == times_under("64K"));
}

TEST_CASE("a rank's exception ends the simulation, and unwinds the others") {
  const auto alive = std::make_shared<int>();
  const auto body = [&](Transport& transport) {
    const std::vector held{alive};
    const auto block = share(transport, line_bytes);
    if (transport.rank() == 2) throw RunError("rank 2 gives up");
    transport.wait_while(word_at(block.data()), 0);
    return Duration{};
  };
  CHECK_THROWS_WITH(PaperMachine().run({0, 1, 2, 3}, body), "rank 2 gives up");
  CHECK(alive.use_count() == 1);
}

TEST_CASE("a loop of loads lets the other ranks run") {
  const auto times = PaperMachine().run({0, 1}, [](Transport& transport) {
    const auto block = share(transport, line_bytes);
    if (transport.rank() == 1) {
      transport.compute(nanoseconds(1000));
      transport.store(word_at(block.data()), 1, release);
    }
    while (transport.load(word_at(block.data()), acquire) == 0) {
    }
    return transport.now().time_since_epoch();
  });
  CHECK(times[0] == ns(1000 + 2 * 40 + 1));
}

TEST_CASE("an access outside its allocation is refused") {
  const auto overrun = [](Transport& transport) {
    write(transport, transport.allocate(100, Content::real).data() + 96, 0.0);
    return Duration{};
  };
  CHECK_THROWS_WITH(PaperMachine().run({0}, overrun),
                    Contains("8 bytes at offset 96 of a buffer of rank 0, which has only 100"));
}

TEST_CASE("two ranks on one hardware thread are refused") {
  CHECK_THROWS_AS(PaperMachine().run({3, 3}, [](Transport&) { return Duration{}; }), InputError);
}

}  // namespace shmsim::test
