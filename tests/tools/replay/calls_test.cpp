// The replay of derived types, of non-blocking collectives, and of intercommunicators.
#include "shmsim/scenarios/nonblocking/schedules.hpp"
#include "support/catch.hpp"
#include "support/synthetic_recording.hpp"

namespace shmsim::test {
namespace {

using recording::BlockLayout;

/// The time of one message of a ping-pong, with each rank's layout.
double one_way_s(std::size_t bytes, BlockLayout first, BlockLayout second,
                 const std::string& library = "openmpi-4.1") {
  constexpr int messages = 40;
  const SyntheticRecording pings(2, [&](Part& part) {
    for (int turn = 0; turn < messages; ++turn) {
      Action action =
          message(turn % 2 == part.rank ? Kind::send : Kind::receive, 1 - part.rank, bytes);
      action.address = gib;
      action.layout = part.rank == 0 ? first : second;
      part.call({action});
    }
  });
  return pings.predict({}, "core", library).total_s / messages;
}

TEST_CASE("a type costs by its blocks and by the lines that they lie in") {
  need_otf2();
  const auto time = [](BlockLayout layout) { return one_way_s(256 * kib, layout, layout); };
  const double every_other_double = time({8, 8});
  CHECK(every_other_double > 4 * time({}));
  CHECK(every_other_double > 2.5 * time({512, 56}));
  CHECK(time({8, 56}) > 1.2 * every_other_double);
}

TEST_CASE("a long message is packed and unpacked at once, and a short one in turn") {
  need_otf2();
  const std::string library = GENERATE("openmpi-4.1", "mpich-4", "openmpi-4.1-ucx");
  const auto second_side_adds = [&](std::size_t bytes) {
    const double plain = one_way_s(bytes, {}, {}, library);
    const BlockLayout bytewise{1, 1};
    return (one_way_s(bytes, bytewise, bytewise, library) - plain) /
           (one_way_s(bytes, bytewise, {}, library) - plain);
  };
  CHECK(second_side_adds(2 * kib) == Approx(2).epsilon(0.1));
  CHECK(second_side_adds(256 * kib) < 1.3);
}

TEST_CASE("collectives and one-sided calls pay for their types") {
  need_otf2();
  const auto time = [](std::vector<Action> calls, BlockLayout layout) {
    const SyntheticRecording synthetic(2, [&](Part& part) {
      part.comms.push_back(part.comms.front());
      for (Action action : calls) {
        action.layout = action.out_layout = layout;
        if (action.kind == Kind::access) action.peer = 1 - part.rank;
        if (action.kind == Kind::make_window) action.layout = {};
        part.call({action});
      }
    });
    return synthetic.predict().mpi_s;
  };
  const Action fence{.kind = Kind::synchronise, .comm = 2};
  const std::vector<std::vector<Action>> programs{
      {collective(Collective::alltoall, 256 * kib)},
      {collective(Collective::alltoall, 256 * kib, Kind::start_collective),
       collective(Collective::alltoall, 256 * kib, Kind::end_collective)},
      {{.kind = Kind::make_window, .bytes = mib, .address = 4 * gib, .element_bytes = 1, .made = 2},
       fence,
       {.kind = Kind::access, .comm = 2, .bytes = 256 * kib, .address = gib},
       fence,
       {.kind = Kind::free_window, .comm = 2}}};
  for (const auto& calls : programs) CHECK(time(calls, {4, 4}) > 4 * time(calls, {}));
}

TEST_CASE("a non-blocking collective follows the schedules of its library") {
  need_otf2();
  const SyntheticRecording synthetic(8, [](Part& part) {
    part.call({collective(Collective::allreduce, 8, Kind::start_collective)});
    part.call({collective(Collective::allreduce, 8, Kind::end_collective)});
  });
  const auto ran = [&](const std::string& library) {
    const Prediction prediction = synthetic.predict({.explained = true}, "core", library);
    return *std::ranges::find(prediction.calls, "start_collective", &CallTimes::function)
                ->ran.begin();
  };
  CHECK(ran("openmpi-5.0") == "reduce_then_bcast");
  CHECK(ran("mpich-4") == "recursive_doubling");
  CHECK(ran("mvapich2-2.3") == "recursive_doubling");
  CHECK(ran("shmsim") == "reduce_then_bcast");  // The recording is of Open MPI.
}

TEST_CASE("schedules change at the libraries' thresholds") {
  using enum Collective;
  const auto libnbc = [](Collective collective, int ranks, std::size_t bytes,
                         bool in_place = false) {
    return select_schedule(Schedules::libnbc, {collective, ranks, bytes, Type::float64}, in_place);
  };
  const auto mpich = [](Collective collective, int ranks, std::size_t bytes) {
    const std::string_view text =
        select_schedule(Schedules::mpich, {collective, ranks, bytes, Type::float64}, false);
    return text.substr(0, text.find(':'));
  };
  CHECK(libnbc(bcast, 4, mib) == "basic_linear");
  CHECK(libnbc(bcast, 5, mib) == "binomial");
  CHECK(libnbc(reduce, 17, 15 * 8) == "binomial");
  CHECK(libnbc(reduce, 17, 16 * 8) == "rabenseifner");
  CHECK(libnbc(allreduce, 4, 64 * kib) == "rabenseifner");
  CHECK(libnbc(allreduce, 4, 64 * kib, /*in_place=*/true) == "reduce_then_bcast");
  CHECK(mpich(allreduce, 16, 2048) == "recursive_doubling");
  CHECK(mpich(allreduce, 16, 2056) == "rabenseifner");
  CHECK(mpich(alltoall, 16, 2048) == "modified_bruck");
  CHECK(mpich(alltoall, 16, 2056) == "scattered");
  CHECK(mpich(bcast, 12, 12288) == "scatter_allgather_ring");
}

/// A collective with blocks of one size, whose root is rank 1.
Action even_collective(Collective which, std::size_t block, const Part& part, int ranks) {
  using enum Collective;
  const bool root = part.rank == 1;
  Action action = collective(which, which == barrier ? 0 : block, Kind::start_collective);
  if (which == bcast || which == reduce || which == gather || which == scatter) action.peer = 1;
  if (which == alltoall || which == reduce_scatter || (which == scatter && root))
    action.bytes *= ranks;
  if (which == alltoall || which == allgather || (which == gather && root))
    action.out_bytes *= ranks;
  return action;
}

TEST_CASE("every schedule finishes, with messages that fit their receives") {
  need_otf2();
  const int ranks = GENERATE(2, 3, 8, 11);
  const SyntheticRecording synthetic(ranks, [&](Part& part) {
    for (const std::size_t block : {std::size_t{8}, 4 * kib, 96 * kib}) {
      for (int which = 0; which <= static_cast<int>(Collective::scan); ++which) {
        for (const int flags : {0, Action::user_reduction | Action::noncommutative}) {
          Action action = even_collective(static_cast<Collective>(which), block, part, ranks);
          action.flags = flags;
          part.call({action});
          action.kind = Kind::end_collective;
          part.call({action});
        }
      }
    }
  });
  for (const char* library : {"openmpi-4.1", "mpich-4"})
    CHECK(synthetic.predict({}, "core", library).mpi_s > 0);
}

TEST_CASE("a bcast on an intercommunicator waits for the root, and not for its group") {
  need_otf2();
  using namespace std::chrono_literals;
  // Ranks 0 and 1 are one group, with the root at rank 1. The others then compute for 10 ms.
  const SyntheticRecording synthetic(4, [](Part& part) {
    part.comms.push_back(part.comms.front());
    part.intercomms[2] = 2;
    part.call({{.kind = Kind::make_comm,
                .operation = static_cast<std::uint64_t>(Action::Creation::intercomm),
                .made = 2}});
    const std::array<std::uint32_t, 4> roots{recording::root_in_own_group, recording::root_is_self,
                                             1, 1};
    Action action = collective(Collective::bcast, 8);
    action.comm = 2;
    action.peer = roots.at(part.rank);
    if (part.rank < 2) part.compute(part.rank == 0 ? 8ms : 2ms);
    part.call({action});
    if (part.rank >= 2) part.compute(10ms);
    part.call({{.kind = Kind::free_comm, .comm = 2}});
  });
  CHECK(synthetic.predict().total_s == Approx(0.012).epsilon(0.005));
}

TEST_CASE("a neighbourhood's message does not match the application's receive") {
  need_otf2();
  using namespace std::chrono_literals;
  const SyntheticRecording synthetic(2, [](Part& part) {
    const Kind kind = part.rank == 0 ? Kind::send : Kind::receive;
    const Action plain = message(kind, 1 - part.rank, 8);
    Action of_neighbour = plain;
    of_neighbour.flags = Action::neighbourhood;
    part.call({part.rank == 0 ? of_neighbour : plain});
    part.compute(5ms);
    part.call({part.rank == 0 ? plain : of_neighbour});
  });
  CHECK(synthetic.predict().total_s == Approx(0.010).epsilon(0.005));
}

}  // namespace
}  // namespace shmsim::test
