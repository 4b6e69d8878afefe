#include <algorithm>
#include <cmath>

#include "support/program.hpp"

using namespace shmsim;
using Catch::Contains;
using nlohmann::json;

namespace {

const std::string series = " --machine xeon-6126 --op allreduce --ranks 5 --bytes 8,4K,64K,1M";

double latency_of(const std::string& options) {
  return test::rows_of("simulate " + options).at(0)["latency_us"];
}

/// The one case of a row of `tune`, without its algorithm.
std::string case_of(const json& row) {
  return fmt::format("--machine {} --library {} --op {} --ranks {} --bytes {}",
                     row["machine"].dump(), row["library"].dump(), row["op"].dump(),
                     row["ranks"].dump(), row["bytes"].dump());
}

}  // namespace

TEST_CASE("a tuned choice is as fast as the best of all algorithms, and its gain is real") {
  const std::string effort = GENERATE("quick", "full");
  for (const json& row : test::rows_of(fmt::format("tune --effort {}{}", effort, series))) {
    CAPTURE(row);
    const double tuned = latency_of(case_of(row) + " --algorithm " + row["algorithm"].dump());
    const double tolerance = effort == "full" ? 1.035 : 1.1;
    for (const json& rival : test::rows_of("simulate --algorithm all " + case_of(row))) {
      CHECK(tuned <= tolerance * rival["latency_us"].get<double>());
    }
    CHECK(row["speedup"].get<double>() ==
          Approx(latency_of(case_of(row)) / tuned).epsilon(tolerance - 1));
  }
}

TEST_CASE("pruning spares over a third of the simulations") {
  const auto simulations = [](const std::string& effort) {
    const std::string text = test::program(
                                 "tune --machine xeon-6126 --op bcast --ranks 6 --bytes 8..16K "
                                 "--iterations 2 --effort " +
                                 effort)
                                 .out;
    return std::stoi(text.substr(text.find("cases took ") + 11));
  };
  CHECK(3 * simulations("quick") < 2 * simulations("full"));
}

TEST_CASE("the search finds a segment size that no algorithm starts with") {
  const json row = test::rows_of(
                       "tune --machine xeon-6126 --library openmpi-4.1 --op bcast --algorithm "
                       "pipeline --ranks 8 --bytes 4M")
                       .at(0);
  CHECK_THAT(row["algorithm"], Contains("pipeline:segsize=") && !Contains("=32K"));
  CHECK(row["speedup"] > 1.1);
}

TEST_CASE("our own table loads as a library, and runs what was chosen") {
  const test::Ending ending = test::shell(fmt::format(
      "printf 'version = 1\\ninclude = \"shmsim\"\\n[tables]\\nallreduce = \"ring\"' > poor.toml\n"
      "\"$shmsim\" tune {0} --library poor.toml --format json -o mine.toml > tuned; echo '['; cat "
      "tuned; echo ,\n"
      "\"$shmsim\" simulate {0} --library mine.toml --format json; echo ']'; head -1 mine.toml >&2",
      series));
  CHECK_THAT(ending.err, Contains("version = 1"));
  const json both = json::parse(ending.out);
  REQUIRE(both[1].size() == 4);
  CHECK(std::ranges::any_of(both[0], [](const json& row) { return row["ran"] != row["default"]; }));
  for (std::size_t row = 0; row < 4; ++row) CHECK(both[1][row]["ran"] == both[0][row]["ran"]);
}

TEST_CASE("several machines get the choice that is least behind, of those that lose on none") {
  const std::string options =
      " --library openmpi-4.1 --op allgather --ranks 12 --bytes 2K --machine ";
  const std::vector<std::string> machines{"xeon-6126", "epyc-7h12"};
  std::map<std::string, double> regrets;
  for (const std::string& machine : machines) {
    const json rows = test::rows_of(
        fmt::format("simulate --algorithm auto,linear,bruck,ring,neighbor{}{}", options, machine));
    const double least = std::ranges::min(
        rows, {}, [](const json& row) { return row["latency_us"].get<double>(); })["latency_us"];
    for (const json& row : rows) {
      double& regret = regrets[row["algorithm"]];
      regret = std::max(regret, row["latency_us"].get<double>() / least);
      if (row["latency_us"] > rows[0]["latency_us"]) regret = HUGE_VAL;
    }
  }
  const json rows = test::rows_of("tune --effort full" + options + machines[0] + ',' + machines[1]);
  REQUIRE(rows.size() == 2);
  CHECK(rows[0]["algorithm"] == rows[1]["algorithm"]);
  for (const auto& [algorithm, regret] : regrets)
    CHECK(regrets.at(rows[0]["algorithm"]) <= 1.021 * regret);
}

TEST_CASE("of several values of a threshold, the best goes into the file") {
  const test::Ending ending = test::shell(
      "\"$shmsim\" tune --machine xeon-6126 --library openmpi-4.1 --op gather --ranks 4 --bytes 4K "
      "--set btl_vader_eager_limit=1K,16K -o rules");
  CHECK_THAT(ending.err, Contains("OMPI_MCA_btl_vader_eager_limit=16K"));
}

TEST_CASE("cliffs and a collective that loses to its parts are flagged") {
  const test::Ending ending = test::shell(R"(cat > odd.toml <<'END'
version = 1
include = "shmsim"
[tables]
allreduce = '''
ranks=9 -> ring
shm_buffer, 100 ring
'''
END
"$shmsim" tune --machine xeon-6126 --library odd.toml --op allreduce --ranks 8,9 --bytes 40,128 --format json)");
  const json rows = json::parse(ending.out);
  CHECK(rows[0]["flags"].get<std::string>().empty());
  CHECK_THAT(rows[1]["flags"], Contains("100 bytes take") &&
                                   Contains("as long as 96, as ring replaces shm_buffer") &&
                                   Contains("as long as reduce and bcast"));
  CHECK_THAT(rows[2]["flags"], Contains("9 ranks take"));
}

TEST_CASE("tune refuses what it cannot deliver") {
  const auto [options, message] = GENERATE(table<std::string, std::string>({
      {"--op pingpong", "pingpong has no algorithms"},
      {"--library shmsim,mpich-4", "tune takes one library"},
      {"--library openmpi-4.1 --op bcast --algorithm shm_tree", "cannot be told to run shm_tree"},
      {"--library openmpi-4.1 --op bcast --algorithm knomial:radix=8", "cannot be told to run"},
      {"--library mvapich2-2.3 -o rules", "reads no tuning file"},
  }));
  const test::Ending ending = test::program("tune --machine xeon-6126 " + options);
  CHECK(ending.status == 2);
  CHECK_THAT(ending.err, Contains(message));
}
