// Critical paths, lines and traces of small programs whose times are worked out on paper.

#include <map>

#include <nlohmann/json.hpp>

#include "paper_machine.hpp"
#include "shmsim/sim/observers/trace_file.hpp"

using namespace shmsim;
using namespace shmsim::test;
using nlohmann::json;
using sim::Activity;

namespace {

using Work = std::function<void(sim::Transport&, std::byte* block)>;

/// Records `call`, which each rank enters at 2 ms unless it is `late`. Before that, rank 0 has
/// written the first lines of a shared block, and then `readers` have read them.
sim::CallLog record(const std::vector<int>& cores, const std::vector<int>& readers,
                    const Work& call, std::map<int, double> late_ns = {}) {
  sim::CallMonitor monitor(static_cast<int>(cores.size()));
  const auto body = [&](sim::Transport& transport) {
    const int rank = transport.rank();
    const auto block = share(transport, page_bytes);
    const std::array words{word_at(block.data()), word_at(block.data() + padded_word_bytes)};
    for (Word* word : words) {
      if (rank == 0) transport.store(word, 0, relaxed);
    }
    idle_until_ms(transport, 1);
    for (const Word* word : words) {
      if (std::ranges::count(readers, rank) > 0) transport.load(word, relaxed);
    }
    idle_until_ms(transport, 2);
    transport.compute(nanoseconds(late_ns[rank]));
    monitor.enter(rank, transport.now());
    call(transport, block.data());
    monitor.leave(rank, transport.now());
    return Duration{};
  };
  PaperMachine().run(cores, body, {.observer = &monitor});
  return std::move(monitor.call_log());
}

std::vector<int> route_of(const sim::CriticalPath& path) {
  std::vector<int> ranks(path.legs.size());
  std::ranges::transform(path.legs, ranks.begin(), &sim::Leg::rank);
  return ranks;
}

/// The activities that took any time, in nanoseconds.
using Parts = std::map<Activity, double>;

Parts parts_of(const sim::CriticalPath& path) {
  CHECK(path.parts.total() == path.length());
  Parts parts;
  for (std::size_t part = 0; part < path.parts.parts.size(); ++part) {
    const Duration time = path.parts.parts[part];
    if (time > Duration{}) parts[static_cast<Activity>(part)] = in_nanoseconds(time);
  }
  return parts;
}

/// Rank 0 works for 100 ns and sets a flag. Rank 1 waits for it, and works for 50 ns.
void signal(sim::Transport& transport, std::byte* block) {
  if (transport.rank() == 0) {
    transport.charge({200});
    transport.store(word_at(block), 1, release);
  } else {
    transport.wait_while(word_at(block), 0);
    transport.charge({100});
  }
}

/// Ten times in turn, each rank writes a word that lies `stride` after the last rank's.
Work write_in_turn(std::size_t stride) {
  return [stride](sim::Transport& transport, std::byte* block) {
    transport.compute(nanoseconds(500 * transport.rank()));
    for (int turn = 0; turn < 10; ++turn) {
      transport.store(word_at(block + stride * transport.rank()), 1, relaxed);
      transport.compute(nanoseconds(1000));
    }
  };
}

std::vector<json> events_of(const sim::TraceFile& trace, const std::string& phase) {
  std::vector<json> events;
  const json document = json::parse(trace.text());
  std::ranges::copy_if(document.at("traceEvents"), std::back_inserter(events),
                       [&](const json& event) { return event.at("ph") == phase; });
  return events;
}

}  // namespace

TEST_CASE("the critical path follows a store to the rank that waited for it") {
  // 100 of work; the store takes the line from the other socket, 300; the reader fetches it back,
  // 300, and loads it, 1; 50 of work.
  const Parts expected{{Activity::software, 151}, {Activity::line, 600}};

  // A reader that comes while the store is under way has the same wait as one that spun before.
  const double reader_late = GENERATE(0, 200);
  const sim::CallLog call_log = record({0, 16}, {1}, signal, {{1, reader_late}});
  const sim::CriticalPath path = sim::critical_path(call_log.histories, 1);
  CHECK(route_of(path) == std::vector{0, 1});
  CHECK(parts_of(path) == expected);
  CHECK(path.begin() == call_log.histories[0].entry());
  CHECK(call_log.lines.contended(1).count == 0);
}

TEST_CASE("the critical path begins with the rank that held the others up") {
  SECTION("a late writer") {
    const sim::CallLog call_log = record({0, 16}, {1}, signal, {{0, 5000}});
    const sim::CriticalPath path = sim::critical_path(call_log.histories, 1);
    CHECK(in_nanoseconds(path.length()) == ns(751));
    CHECK(in_nanoseconds(path.begin() - call_log.first_entry()) == ns(5000));
  }
  SECTION("a late reader, which finds the flag set") {
    const sim::CallLog call_log = record({0, 16}, {1}, signal, {{1, 5000}});
    const sim::CriticalPath path = sim::critical_path(call_log.histories, 1);
    CHECK(route_of(path) == std::vector{1});
    CHECK(parts_of(path) == Parts{{Activity::software, 51}, {Activity::line, 300}});
  }
}

TEST_CASE("of two ranks that are waited for, the critical path takes the slower") {
  const int slower = GENERATE(1, 2);
  const Work gather = [&](sim::Transport& transport, std::byte* block) {
    const auto flag = [&](int rank) { return word_at(block + (rank - 1) * padded_word_bytes); };
    if (const int rank = transport.rank(); rank > 0) {
      transport.compute(nanoseconds(rank == slower ? 2000 : 1000));
      transport.store(flag(rank), 1, release);
    } else {
      transport.wait_while(flag(3 - slower), 0);
      transport.wait_while(flag(slower), 0);
    }
  };
  const sim::CriticalPath path = sim::critical_path(record({0, 1, 2}, {}, gather).histories, 0);
  CHECK(route_of(path) == std::vector{slower, 0});
  // Within an L3 the store takes 40 and the load 40 + 1.
  CHECK(parts_of(path) ==
        Parts{{Activity::compute, 2000}, {Activity::line, 80}, {Activity::software, 1}});
}

TEST_CASE("ranks that add to one counter queue for its line") {
  const sim::CallLog call_log =
      record({0, 1, 2, 3}, {}, [](sim::Transport& transport, std::byte* block) {
        if (transport.rank() > 0) transport.fetch_add(word_at(block + 8), 1, relaxed);
      });
  // Each of three takes the line for 40, so they queue for 0, 40 and 80. The addition takes 5.
  CHECK(parts_of(sim::critical_path(call_log.histories, 3)) ==
        Parts{{Activity::queueing, 80}, {Activity::line, 40}, {Activity::software, 5}});
  const sim::LineRanking contended = call_log.lines.contended(10);
  REQUIRE(contended.count == 1);
  CHECK(contended.worst[0].region == "the test's block");
  CHECK(contended.worst[0].offset == 0);
  CHECK(contended.worst[0].misses == 3);
  CHECK(in_nanoseconds(contended.worst[0].queued) == ns(120));
  CHECK(call_log.lines.falsely_shared(10).count == 0);
}

TEST_CASE("a rank that fetches several lines at once does not queue behind itself") {
  const sim::CallLog call_log = record({0, 1}, {}, [](sim::Transport& transport, auto* block) {
    if (transport.rank() == 1) read<std::array<char, 3 * line_bytes>>(transport, block);
  });
  // The requests leave 8 apart, and the last takes 40.
  const sim::CriticalPath path = sim::critical_path(call_log.histories, 1);
  CHECK(path.parts[Activity::queueing] == Duration{});
  CHECK(in_nanoseconds(path.parts[Activity::line]) == ns(2 * 8 + 40));
}

TEST_CASE("neighbouring words of two writers are falsely shared, and padded ones are not") {
  const sim::LineRanking packed = record({0, 1}, {}, write_in_turn(8)).lines.falsely_shared(10);
  REQUIRE(packed.count == 1);
  const sim::LineReport& line = packed.worst[0];
  CHECK(line.misses == 19);  // All but rank 0's first store, to a line that it had.
  REQUIRE(line.users.size() == 2);
  CHECK(line.users[0].bytes == sim::LineBytes(0x00ff));
  CHECK(line.users[1].bytes == sim::LineBytes(0xff00));

  CHECK(record({0, 1}, {}, write_in_turn(padded_word_bytes)).lines.falsely_shared(10).count == 0);
}

TEST_CASE("sharing is not false if the ranks use the same word, or only read") {
  CHECK(record({0, 1}, {}, write_in_turn(0)).lines.falsely_shared(10).count == 0);
  const Work read_own = [](sim::Transport& transport, std::byte* block) {
    transport.load(word_at(block + 8 * transport.rank()), relaxed);
  };
  CHECK(record({0, 1, 2}, {}, read_own).lines.falsely_shared(10).count == 0);
}

TEST_CASE("a kernel copy from the other socket loads its link and its page tables") {
  constexpr std::size_t bytes = 16 * page_bytes;
  sim::CallMonitor monitor(2);
  std::array<Bytes, 2> buffers;
  const auto body = [&](sim::Transport& transport) {
    const int rank = transport.rank();
    buffers[rank] = transport.allocate(bytes, Content::timing_only);
    transport.copy(buffers[rank].data(), transport.allocate(bytes, Content::timing_only));
    idle_until_ms(transport, 1);
    monitor.enter(rank, transport.now());
    if (rank == 1) transport.read_remote(buffers[1], 0, RemoteAddress::of(buffers[0].data()));
    monitor.leave(rank, transport.now());
    return Duration{};
  };
  PaperMachine().run({0, 16}, body, {.observer = &monitor});

  const sim::CallLog& call_log = monitor.call_log();
  CHECK(in_nanoseconds(call_log.busy.at("page table 0 of rank 0")) == ns(16 * 100));
  CHECK(in_nanoseconds(call_log.busy.at("link from NUMA node 0 to socket 1")) ==
        ns(bytes / 1000.0));
  CHECK(call_log.moved_bytes == std::map<Activity, std::size_t>{{Activity::kernel_copy, bytes}});
  REQUIRE(call_log.remote.size() == 1);
  CHECK(call_log.remote.at("a buffer of rank 0").bytes == bytes);
  CHECK(call_log.remote.at("a buffer of rank 0").from_memory == 0);
}

TEST_CASE("a trace shows each activity, the critical path and its flow") {
  const sim::CallLog call_log = record({0, 16}, {1}, signal);
  sim::TraceFile trace(1000);
  CHECK(trace.add("a \"signal\"", call_log, sim::critical_path(call_log.histories, 1),
                  {{"writer"}, {"reader"}}) == Duration{});

  std::map<int, std::string> names;
  for (const json& label : events_of(trace, "M")) names[label["tid"]] = label["args"]["name"];
  std::map<std::string, std::vector<std::string>> slices;
  for (const json& slice : events_of(trace, "X")) {
    slices[names.at(slice["tid"])].push_back(slice["name"].get<std::string>() + " " +
                                             slice["dur"].dump() +
                                             (slice["cat"] == "critical path" ? " *" : ""));
  }
  using Slices = std::vector<std::string>;
  CHECK(slices["writer"] == Slices{"software overhead 0.1 *", "software overhead 0.001"});
  CHECK(slices["reader"] ==
        Slices{"idle 0.4", "line transfers 0.3 *", "software overhead 0.051 *"});
  CHECK(slices["critical path"] == Slices{"software overhead 0.1 *", "line transfers 0.3 *",
                                          "line transfers 0.3 *", "software overhead 0.051 *"});

  const std::vector<json> starts = events_of(trace, "s");
  const std::vector<json> ends = events_of(trace, "f");
  REQUIRE(starts.size() == 1);
  REQUIRE(ends.size() == 1);
  CHECK(starts[0]["id"] == ends[0]["id"]);
  CHECK(names.at(starts[0]["tid"]) == "writer");
  CHECK(starts[0]["ts"] == 0.1);
  CHECK(names.at(ends[0]["tid"]) == "reader");
  CHECK(ends[0]["ts"] == 0.4);
}

TEST_CASE("a trace of too many intervals is drawn coarser, and keeps the time of each activity") {
  const sim::CallLog call_log = record({0}, {}, [](sim::Transport& transport, auto* /*block*/) {
    for (int round = 0; round < 500; ++round) {
      transport.charge({20});
      transport.compute(nanoseconds(30));
    }
  });
  sim::TraceFile trace(10);
  // 500 x (10 + 30 ns) in 10 slices: five runs of 4 us with two activities each. The rank's track
  // and the path's have the same slices.
  CHECK(trace.add("long", call_log, sim::critical_path(call_log.histories, 0), {{"alone"}}) ==
        nanoseconds(4000));
  const std::vector<json> slices = events_of(trace, "X");
  CHECK(slices.size() == 20);
  for (const json& slice : slices) CHECK(slice["dur"] == (slice["name"] == "compute" ? 3.0 : 1.0));
  CHECK(std::ranges::count(slices, "compute", [](const json& slice) { return slice["name"]; }) ==
        10);
}
