#include <map>
#include <set>

#include "support/program.hpp"

using namespace shmsim::test;
using Catch::Contains;
using nlohmann::json;

namespace {

const std::string two_cases =
    "--machine xeon-6126 --library openmpi-4.1 --algorithm nonoverlapping --ranks 5 "
    "--placement socket --bytes 8,64K --iterations 4";

std::string example(const std::string& name) {
  return "\"$examples/" + name + ".toml\"";
}

double ratio_of(const json& rows) {
  return rows.at(1)["latency_us"].get<double>() / rows.at(0)["latency_us"].get<double>();
}

std::int64_t in_ns(const json& us) {
  return std::llround(us.get<double>() * 1000);
}

}  // namespace

TEST_CASE("explain's JSON extends the rows of simulate, and adds up") {
  const json simulated = rows_of("simulate " + two_cases);
  const json explained = rows_of("explain " + two_cases);
  REQUIRE(explained.size() == 2);
  for (std::size_t index = 0; index < 2; ++index) {
    const json& row = explained[index];
    for (const auto& field : simulated[index].items()) CHECK(row.at(field.key()) == field.value());
    double completion_us = 0;
    for (const json& part : row["critical_path"]["parts"]) completion_us += part.get<double>();
    CHECK(row["completion_us"].get<double>() == Approx(completion_us).epsilon(1e-12));
    CHECK(row["latency_us"].get<double>() ==
          Approx(completion_us + row["skew_us"].get<double>() + row["other_calls_us"].get<double>())
              .margin(1e-5));
    CHECK(row["per_rank"].at(1)["core"] == 12);
    CHECK(row["steps"].at(1)["op"] == "reduce");
    CHECK(row["steps"].at(2)["op"] == "bcast");
    CHECK(row.contains("difference") == (index == 1));
  }
  CHECK_THAT(program("explain --format csv " + two_cases).out,
             Contains(",copies,completion_us,software_us,"));
}

TEST_CASE("in a trace, slices nest and each end of a flow lies in one") {
  const Ending ending =
      shell("\"$shmsim\" explain " + two_cases + " --trace t.json -o out.txt && cat t.json");
  REQUIRE(ending.status == 0);
  const json events = json::parse(ending.out).at("traceEvents");

  using Slice = std::pair<std::int64_t, std::int64_t>;
  std::map<int, std::vector<Slice>> tracks;
  std::set<int> processes;
  for (const json& event : events) {
    processes.insert(event["pid"].get<int>());
    if (event["ph"] != "X") continue;
    const Slice slice{in_ns(event["ts"]), in_ns(event["ts"]) + in_ns(event["dur"])};
    std::vector<Slice>& track = tracks[event["tid"]];
    CHECK(std::ranges::all_of(track, [&](const Slice& earlier) {
      return slice.first >= earlier.second || slice.second <= earlier.first ||
             (slice.first >= earlier.first && slice.second <= earlier.second);
    }));
    track.push_back(slice);
  }
  CHECK(processes.size() == 2);
  CHECK(tracks.size() == 2 * (5 + 1));

  std::set<std::string> flows;
  for (const json& event : events) {
    if (event["ph"] != "s" && event["ph"] != "f") continue;
    flows.insert(event["name"].get<std::string>());
    CHECK(std::ranges::any_of(tracks[event["tid"]], [at = in_ns(event["ts"])](const Slice& slice) {
      return slice.first <= at && at < slice.second;
    }));
  }
  CHECK(flows == std::set<std::string>{"critical path", "wake-up"});
}

TEST_CASE("explain refuses bad input before any work, and leaves an earlier trace alone") {
  const auto [arguments, message] = GENERATE(table<std::string, std::string>({
      {"--trace absent/t.json", "--trace: cannot write absent/t.json"},
      {"--trace t.json -o ./t.json", "--trace: t.json is also the file of --output"},
      {"--trace t.json --ranks 25", "24 hardware threads"},
      {"--trace t.json --ranks 2..24 --algorithm all", "explain takes at most 1000"},
  }));
  const Ending ending = shell("echo old >t.json; \"$shmsim\" explain --machine xeon-6126 " +
                              arguments + "; status=$?; cat t.json; exit $status");
  CHECK(ending.status == 2);
  CHECK(ending.out == "old\n");
  CHECK_THAT(ending.err, Contains(message));
}

// docs/case-studies.md makes these claims about its examples. They must hold after any refit.

TEST_CASE("the example without CMA copies twice, through the byte ring") {
  const json rows = rows_of("explain " + example("cma-off"));
  CHECK(rows.at(0)["protocol"] == "cma");
  CHECK(rows.at(1)["protocol"] == "copy");
  CHECK(rows[1]["queue"] == "byte_ring");
  CHECK(rows[1]["copied_bytes"] == 2 * rows[0]["kernel_copied_bytes"].get<int>());
}

TEST_CASE("in the example of queues, senders contend for a shared tail and not for a pair's ring") {
  std::map<std::string, json> designs;
  for (const json& row : rows_of("explain " + example("queue-designs")))
    designs[row["queue"]] = row;
  const auto contenders = [&](const std::string& design) {
    const json& worst = designs.at(design)["contended_lines"]["worst"];
    return worst.empty() ? 0 : worst[0]["users"].size();
  };
  CHECK(contenders("slot_ring") >= 7);
  CHECK(contenders("nemesis") >= 7);
  CHECK(contenders("fastforward") <= 2);
  CHECK(designs["fastbox"]["line_transfers_us"] < designs["slot_ring"]["line_transfers_us"]);
  CHECK(designs["nemesis"]["line_transfers_us"] > designs["slot_ring"]["line_transfers_us"]);
  CHECK(designs["lamport"]["line_transfers_us"] > designs["fastforward"]["line_transfers_us"]);
}

TEST_CASE("the example's two libraries are close in ping-pong, and far apart in allreduce") {
  const std::string gap = "explain " + example("allreduce-gap");
  CHECK(ratio_of(rows_of(gap + " --op pingpong")) == Approx(1).margin(0.25));
  const json allreduce = rows_of(gap);
  CHECK(ratio_of(allreduce) > 1.5);
  for (const json& row : allreduce) CHECK(row["ran"] == "rabenseifner");
  CHECK(allreduce[0]["protocol"] == "eager");
  CHECK(allreduce[1]["protocol"] == "cma");
  CHECK(ratio_of(rows_of(gap + " --library openmpi-4.1 --set btl_vader_eager_limit=2K,16K")) < 0.8);
}
