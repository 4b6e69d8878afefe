#include <algorithm>

#include "support/program.hpp"

using namespace shmsim;
using Catch::Contains;
using nlohmann::json;

TEST_CASE("a found placement beats or equals every policy, and simulate agrees with its row") {
  const std::string options = GENERATE(
      " --machine epyc-7h12 --library openmpi-4.1 --op allreduce --ranks 12 --bytes 64K",
      " --machine xeon-6126 --op bcast --ranks 16 --bytes 1K",
      " --machine 'synthetic:pack:2 l3:2 core:2 pu:2' --op allgather --ranks 11 --bytes 8");
  const test::Ending ending = test::shell(
      fmt::format("echo '['; \"$shmsim\" place {0} --tries 16 --format json -o ranks; echo ,\n"
                  "\"$shmsim\" simulate {0} --placement "
                  "file:ranks,core,hwthread,l3cache,numa,socket --format json; echo ']'",
                  options));
  const json both = json::parse(ending.out);
  const json& found = both[0].at(0);
  const json& simulated = both[1];
  CHECK(found["latency_us"] == simulated[0]["latency_us"]);
  for (const json& policy : simulated) CHECK(found["latency_us"] <= policy["latency_us"]);
  CHECK(found["speedup"].get<double>() ==
        Approx(simulated[1]["latency_us"].get<double>() / found["latency_us"].get<double>())
            .margin(0.001));
}

TEST_CASE("the search depends on the seed, and not on the jobs") {
  const std::string command =
      "place --machine epyc-7h12 --op reduce --ranks 9 --bytes 4K --tries 24 --jobs ";
  CHECK(test::program(command + "1").out == test::program(command + "3").out);
}

TEST_CASE("the ranks that a matrix pairs come to share a cache") {
  // No policy puts 0 with 5, 1 with 3 and 2 with 4.
  const test::Ending ending = test::shell(R"(cat > m.csv <<'END'
0,0,0,0,0,4000
0,0,0,4000,0,0
0,0,0,0,4000,0
0,4000,0,0,0,0
0,0,4000,0,0,0
4000,0,0,0,0,0
END
"$shmsim" place --machine 'synthetic:pack:3 l3:1 core:2 pu:1' --matrix m.csv --tries 1 -o ranks >&2; sed 's/.*=//' ranks)");
  std::istringstream text(ending.out);
  std::array<int, 6> cores{};
  for (int& core : cores) REQUIRE(text >> core);
  CHECK(cores[0] / 2 == cores[5] / 2);
  CHECK(cores[1] / 2 == cores[3] / 2);
  CHECK_THAT(ending.err, Contains("--cpu-bind=map_cpu:") && Contains("-bind-to user:"));
}

TEST_CASE("in the example, placement changes the winner") {
  std::map<std::string, std::map<double, std::string>> ranking;
  for (const json& row : test::rows_of("simulate \"$examples/placement-16.toml\"")) {
    ranking[row["placement"]][row["latency_us"]] = row["algorithm"];
  }
  REQUIRE(ranking.size() == 2);
  CHECK(ranking.begin()->second.begin()->second != ranking.rbegin()->second.begin()->second);
  for (const auto& [placement, times] : ranking)
    CHECK(std::next(times.begin())->first > 1.1 * times.begin()->first);
}

TEST_CASE("a call that takes no time has a speedup of 1, and no say in what is best for all") {
  const std::string command =
      "place --machine xeon-6126 --op reduce_scatter --algorithm butterfly --ranks 6 "
      "--set collective_cycles=0 --placement core --tries 8 --bytes ";
  const json row = test::rows_of(command + "0").at(0);
  REQUIRE(row["latency_us"] == 0);
  CHECK(row["speedup"] == 1);
  const auto rankfile = [&](const std::string& bytes) {
    return test::program(command + bytes + " -o ranks >&2; cat ranks").out;
  };
  REQUIRE(rankfile("4M") != rankfile("0"));
  CHECK(rankfile("0,4M") == rankfile("4M"));
}

TEST_CASE("place refuses what it cannot deliver") {
  const auto [options, message] = GENERATE(table<std::string, std::string>({
      {"--ranks 4,8 --bytes 8 -o ranks", "one number of ranks"},
      {"--matrix m.csv --ranks 3", "the matrix has 2 ranks"},
      {"--matrix m.csv --op bcast", "--op has no meaning beside --matrix"},
      {"--ranks 4 --bytes 8 --placement core:pe=2,socket", "differ in pe"},
      {"--ranks 2..24", "takes at most 100"},
  }));
  const test::Ending ending =
      test::shell(R"(printf '0,8\n8,0\n' > m.csv; "$shmsim" place --machine xeon-6126 )" + options);
  CHECK(ending.status == 2);
  CHECK_THAT(ending.err, Contains(message));
}
