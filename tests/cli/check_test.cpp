#include <map>
#include <set>

#include <fmt/ranges.h>

#include "shmsim/base/text.hpp"
#include "support/program.hpp"

using namespace shmsim;
using Catch::Contains;
using nlohmann::json;

namespace {

const std::string broken = SHMSIM_SOURCE_DIR "/tests/support/broken.cpp";

/// `broken.cpp:LINE` for each line with a comment with which the algorithm's name starts.
std::vector<std::string> marked_lines(const std::string& algorithm) {
  const std::string text = read_text_file(broken, mib);
  std::vector<std::string> marked;
  int number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    const std::size_t comment = line.find(";  // ");
    if (comment != std::string::npos && algorithm.starts_with(line.substr(comment + 6))) {
      marked.push_back(fmt::format("broken.cpp:{}", number));
    }
  }
  return marked;
}

void check_all_pass(const std::string& options) {
  const json rows = test::rows_of("check " + options);
  REQUIRE_FALSE(rows.empty());
  for (const json& row : rows) {
    CAPTURE(row);
    if (row["algorithm"] == "acoll_xpmem" && options.find("xpmem=on") == std::string::npos)
      continue;
    CHECK(row["result"] == "passed");
    CHECK(row["calls"] > 0);
  }
}

}  // namespace

TEST_CASE("each broken variant is caught, with its lines and a command that replays it") {
  const test::TemporaryDirectory cache;
  const auto run = [&](const std::string& command) {
    return test::shell(
        fmt::format("export XDG_CACHE_HOME='{}' PATH=\"${{shmsim%/*}}:$PATH\"\n{} --format json",
                    cache.path().string(), command));
  };
  const std::string plugin = fmt::format(" --plugin '{}'", broken);
  std::map<std::string, std::string> due;
  for (const json& row : json::parse(run("shmsim list algorithms" + plugin).out)) {
    due[row["algorithm"]] = row["summary"];
  }

  const test::Ending ending = run("shmsim check --ranks 2,3,5 --schedules 8" + plugin);
  REQUIRE(ending.status == 1);
  std::set<std::string> verdicts;
  for (const json& row : json::parse(ending.out)) {
    CAPTURE(row);
    const std::string algorithm = row["algorithm"];
    verdicts.insert(due.at(algorithm));
    CHECK(row["result"] == due.at(algorithm));
    if (row["result"] == "passed") continue;

    const std::string description = row["description"];
    CHECK_THAT(description, Contains("rank "));
    CHECK_THAT(ending.err, Contains(description) && Contains(row["replay"]));
    REQUIRE_FALSE(marked_lines(algorithm).empty());
    for (const std::string& line : marked_lines(algorithm)) CHECK_THAT(description, Contains(line));
    const json again = json::parse(run(row["replay"]).out).at(0);
    CHECK(again["description"] == description);
    CHECK(again["schedules"] == 1);
  }
  CHECK(verdicts == std::set<std::string>{"deadlock", "livelock", "passed", "race",
                                          "unreceived message", "wrong result"});
}

TEST_CASE("every built-in algorithm passes the check") {
  check_all_pass("--ranks 2,3,8 --placement socket --schedules 2");
  check_all_pass(
      "--ranks 2,3,8 --schedules 2 --op reduce,allreduce --algorithm acoll_xpmem --set xpmem=on");
}

TEST_CASE("a long call in very small segments is no livelock") {
  check_all_pass(
      "--op bcast --algorithm binomial:segsize=3 --type int8 --ranks 4 --placement core "
      "--bytes 32K --schedules 1");
}

TEST_CASE("every queue passes the check, with one copy and with two") {
  std::vector<std::string> queues;
  for (const json& row : test::rows_of("list queues")) queues.push_back(row["queue"]);
  check_all_pass(
      fmt::format("--set queue={} --set cma=on,off --op pingpong,message_rate,alltoall "
                  "--algorithm auto --ranks 2,5 --placement core --schedules 2",
                  fmt::join(queues, ",")));
}

TEST_CASE("every rendezvous passes the check") {
  check_all_pass(
      "--set rendezvous=read,write,both,pipeline --set xpmem=on,off --set queue=pair_ring,fastbox "
      "--op message_rate --ranks 3 --placement core --schedules 2");
}

TEST_CASE("every library's own choices pass the check") {
  std::vector<std::string> libraries;
  for (const json& row : test::rows_of("list libraries")) libraries.push_back(row["library"]);
  check_all_pass(
      fmt::format("--library {} --algorithm auto --ranks 5 --placement core --schedules 1",
                  fmt::join(libraries, ",")));
}

TEST_CASE("an algorithm that no call reached has not passed") {
  const test::Ending ending = test::program("check --op barrier --algorithm two_proc --ranks 3");
  CHECK(ending.status == 1);
  CHECK_THAT(ending.err, Contains("two_proc was not checked"));
}

TEST_CASE("the vector, neighbourhood and non-blocking forms are checked on request") {
  check_all_pass(
      "--op alltoallv,ineighbor_alltoall,iallreduce,igatherv,bibandwidth --algorithm auto --ranks "
      "2,6 --schedules 2");
}
