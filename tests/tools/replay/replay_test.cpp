
#include "support/catch.hpp"
#include "support/synthetic_recording.hpp"

namespace shmsim::test {
namespace {

using namespace std::chrono_literals;

void ping(Part& part, std::size_t bytes) {
  part.call({message(part.rank == 0 ? Kind::send : Kind::receive, 1 - part.rank, bytes)});
}

TEST_CASE("a late sender is imbalance, and speed divides the computation") {
  need_otf2();
  const SyntheticRecording late(2, [](Part& part) {
    if (part.rank == 0) part.compute(10ms);
    ping(part, 8);
  });
  // One of two ranks computes for 10 ms, and the other waits as long.
  const Prediction usual = late.predict();
  CHECK(usual.total_s == Approx(0.010).epsilon(0.002));
  CHECK(usual.compute_s == Approx(0.005).epsilon(0.002));
  CHECK(usual.imbalance_s == Approx(0.005).epsilon(0.002));
  CHECK(usual.mpi_s > usual.imbalance_s);
  CHECK(late.predict({.speed = 4}).total_s == Approx(0.0025).epsilon(0.01));
}

TEST_CASE("a late receiver delays only a send that waits for it") {
  need_otf2();
  const auto imbalance = [](std::size_t bytes) {
    const SyntheticRecording late(2, [=](Part& part) {
      if (part.rank == 1) part.compute(10ms);
      ping(part, bytes);
    });
    return late.predict().imbalance_s;
  };
  CHECK(imbalance(8) == 0);
  CHECK(imbalance(mib) == Approx(0.005).epsilon(0.002));
}

TEST_CASE("a collective waits for its last rank") {
  need_otf2();
  const SyntheticRecording staggered(4, [](Part& part) {
    part.compute(part.rank * 1ms);
    part.call({collective(Collective::allreduce, 800)});
  });
  const Prediction prediction = staggered.predict({.explained = true});
  CHECK(prediction.imbalance_s == Approx((0.003 + 0.002 + 0.001) / 4).epsilon(0.005));
  REQUIRE(prediction.calls.size() == 1);
  CHECK(prediction.calls.front().bytes == kib);
  CHECK(prediction.calls.front().calls == 4);
  CHECK(prediction.calls.front().ran.size() == 1);
  CHECK(std::reduce(prediction.activities_s.begin(), prediction.activities_s.end()) ==
        Approx(prediction.mpi_s));
}

TEST_CASE("messages between sockets take longer") {
  need_otf2();
  const SyntheticRecording pings(2, [](Part& part) {
    for (int round = 0; round < 50; ++round) {
      part.compute(20us);
      ping(part, 256 * kib);
    }
  });
  CHECK(pings.predict({}, "socket").mpi_s > 1.1 * pings.predict({}, "core").mpi_s);
}

TEST_CASE("a buffer that is used again is still in the caches") {
  need_otf2();
  const auto time = [](std::size_t stride) {
    const SyntheticRecording pings(2, [=](Part& part) {
      for (int round = 0; round < 50; ++round) {
        Action action =
            message(part.rank == 0 ? Kind::send : Kind::receive, 1 - part.rank, 128 * kib);
        action.address += round * stride;
        part.call({action});
      }
    });
    return pings.predict({}, "socket").total_s;
  };
  CHECK(time(mib) > 1.2 * time(0));
}

TEST_CASE("a wildcard matches as it did, and a cancelled receive matches nothing") {
  need_otf2();
  const int calls_between = GENERATE(0, Recording::look_ahead - 2, Recording::look_ahead - 1, 1000);
  const SyntheticRecording synthetic(3, [=](Part& part) {
    if (part.rank == 2) part.compute(5ms);
    if (part.rank > 0) return part.call({message(Kind::send, 0, 8)});
    Action any = message(Kind::start_receive, -1, 8, 1);
    Action matched = message(Kind::end_receive, 2, 8, 1);
    any.flags = matched.flags = Action::wildcard;
    part.call({any, message(Kind::start_receive, 1, 8, 2)});
    for (int call = 0; call < calls_between; ++call) {
      part.call({{.kind = Kind::collective, .comm = 1}});
    }
    part.call({{.kind = Kind::cancel, .request = 2}, matched});
    part.compute(1ms);
    part.call({message(Kind::receive, 1, 8)});
  });
  CHECK(synthetic.predict().total_s == Approx(0.006).epsilon(0.01));
}

TEST_CASE("a non-blocking collective lets its rank compute") {
  need_otf2();
  const SyntheticRecording synthetic(2, [](Part& part) {
    if (part.rank == 1) part.compute(4ms);
    part.call({collective(Collective::barrier, 0, Kind::start_collective)});
    if (part.rank == 0) part.compute(4ms);
    part.call({collective(Collective::barrier, 0, Kind::end_collective)});
  });
  CHECK(synthetic.predict().total_s == Approx(0.004).epsilon(0.01));
}

TEST_CASE("a non-blocking collective goes on while its rank is in another call") {
  need_otf2();
  const std::string library = GENERATE("openmpi-4.1", "shmsim", "mpich-4");
  const SyntheticRecording synthetic(5, [](Part& part) {
    const Action end = collective(Collective::allreduce, mib, Kind::end_collective);
    part.call({collective(Collective::allreduce, mib, Kind::start_collective)});
    if (part.rank % 2 == 0) part.call({end});
    part.call({collective(Collective::barrier, 0)});
    if (part.rank % 2 == 1) part.call({end});
  });
  CHECK(synthetic.predict({}, "core", library).total_s > 100e-6);
}

TEST_CASE("a recording that cannot finish says who waits") {
  need_otf2();
  const SyntheticRecording synthetic(2, [](Part& part) {
    if (part.rank == 0) part.call({collective(Collective::barrier, 0, Kind::start_collective)});
    part.call({message(Kind::receive, 1 - part.rank, 8)});
  });
  CHECK_THROWS_WITH(synthetic.predict(), Catch::Contains("deadlock: 2 of 2"));
}

TEST_CASE("ranks that number their communicators differently agree on them") {
  need_otf2();
  const SyntheticRecording synthetic(4, [](Part& part) {
    const std::uint64_t parity = part.rank % 2;
    part.comms.push_back({parity + 2, parity});
    part.call({{.kind = Kind::make_comm, .made = 2}});
    Action action =
        message(part.rank < 2 ? Kind::receive : Kind::send, part.rank < 2 ? 0 : 1, 100 + parity);
    action.comm = 2;
    part.call({action});
  });
  const Recording recorded(synthetic.path());
  CHECK(recorded.definitions.comms.size() == 1 + 4 + 2);
  CHECK(recorded.traffic[2][0] == 100);
  CHECK(recorded.traffic[3][1] == 101);
  CHECK(synthetic.predict().calls.size() == 3);
}

}  // namespace
}  // namespace shmsim::test
