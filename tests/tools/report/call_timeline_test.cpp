#include "shmsim/tools/report/call_timeline.hpp"

#include "support/catch.hpp"

using namespace shmsim;
using sim::Activity;

TEST_CASE("a merged timeline keeps long slices in place, each activity's time and the whole path") {
  const auto at = [](int ns) { return Instant(nanoseconds(ns)); };
  sim::CallLog call_log;
  sim::History& history = call_log.histories.emplace_back();
  sim::CriticalPath path;
  // 1,000 times 7 ns of copying and 3 ns of reduction, and then 5,000 ns idle.
  history.enter(at(0));
  for (int ns = 0; ns < 10'000; ns += 10) {
    history.add(Activity::copy, at(ns + 7));
    history.add(Activity::reduction, at(ns + 10));
    path.legs.push_back({0, at(ns), at(ns + 10), at(ns + 10)});
  }
  history.add(Activity::idle, at(15'000));
  history.leave(at(15'000));

  const CallTimeline timeline(call_log, path, {{"rank 0"}}, /*max_slices=*/80);
  const std::vector<sim::Slice>& slices = timeline.slices.at(0);
  CHECK(slices.size() <= 80);
  sim::Breakdown times;
  for (const auto& [activity, from, until] : slices) times[activity] += until - from;
  CHECK(times[Activity::copy] == nanoseconds(7000));
  CHECK(times[Activity::reduction] == nanoseconds(3000));
  CHECK(slices.back().from == at(10'000));

  CHECK(timeline.legs_before_merging == 1000);
  CHECK(timeline.path.size() == 11);
  CHECK(timeline.path.front().from == at(0));
  CHECK(timeline.path.back().until == at(10'000));
}
