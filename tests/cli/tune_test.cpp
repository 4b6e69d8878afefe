#include <algorithm>
#include <cmath>

#include "support/program.hpp"
#include "support/skip.hpp"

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

/// Of an algorithm over the default, as `simulate` times them.
struct Speedups {
  Speedups(const std::string& one_case, const std::string& algorithm) {
    const std::string both = fmt::format("simulate {} --algorithm auto,{}", one_case, algorithm);
    const auto ratio = [](const json& rows, const char* column) {
      return rows.front()[column].get<double>() / rows.back()[column].get<double>();
    };
    const json apart = test::rows_of(both);
    mean = ratio(apart, "latency_us");
    slowest_rank = ratio(apart, "max_us");
    const json together = test::rows_of(both + " --method back-to-back");
    back_to_back = std::min(ratio(together, "latency_us"), ratio(together, "max_us"));
  }

  bool allow_replacing() const { return mean >= 1.05 && slowest_rank >= 1 && back_to_back >= 1; }

  double mean;
  double slowest_rank;
  double back_to_back;
};

/// What `tune` says, and then the file that it has written.
test::Ending tuned_file(const std::string& options) {
  return test::shell(
      fmt::format("\"$shmsim\" tune --machine xeon-6126 {} -o file >&2 && cat file", options));
}

}  // namespace

TEST_CASE(
    "a tuned choice is as fast as the best that may replace the default, and its gain is real") {
  test::need_no_sanitizers();
  const std::string effort = GENERATE("quick", "full");
  for (const json& row : test::rows_of(fmt::format("tune --effort {}{}", effort, series))) {
    CAPTURE(row);
    const double tuned = latency_of(case_of(row) + " --algorithm " + row["algorithm"].dump());
    const double tolerance = effort == "full" ? 1.035 : 1.1;
    for (const json& rival : test::rows_of("simulate --algorithm all " + case_of(row))) {
      if (tuned <= tolerance * rival["latency_us"].get<double>()) continue;
      CAPTURE(rival);
      CHECK_FALSE(Speedups(case_of(row), rival["algorithm"]).allow_replacing());
    }
    CHECK(row["speedup"].get<double>() ==
          Approx(latency_of(case_of(row)) / tuned).epsilon(tolerance - 1));
  }
}

TEST_CASE("a choice replaces the default only if it gains, and loses in no way") {
  const json rows = test::rows_of(
      "tune --machine xeon-6126 --library openmpi-4.1 --op bcast,reduce --ranks 7 --bytes 8,2K,16K "
      "--assume commutative,same-datatypes");
  int replaced = 0;
  for (const json& row : rows) {
    if (row["algorithm"] == "auto") continue;
    ++replaced;
    CAPTURE(row);
    CHECK(Speedups(case_of(row), row["algorithm"]).allow_replacing());
  }
  CHECK(replaced > 0);
}

TEST_CASE("a gain in the mean does not make up for the slowest rank") {
  const std::string bcast =
      "--machine xeon-6126 --library openmpi-4.1 --op bcast --ranks 16 --bytes 256";
  const Speedups chain(bcast, "chain");
  REQUIRE(chain.mean > 1.1);
  REQUIRE(chain.slowest_rank < 1);
  CHECK(test::rows_of("tune --algorithm chain " + bcast).at(0)["algorithm"] != "chain");
}

TEST_CASE("a rule that needs an assumption is written only under it, and its gain is told") {
  const auto [options, assumption, rule] = GENERATE(table<std::string, std::string, std::string>({
      {"openmpi-4.1 --op allreduce --ranks 5 --bytes 4K --algorithm ring", "commutative", "# ring"},
      {"openmpi-5.0 --op bcast --ranks 8 --bytes 1M --algorithm pipeline", "same-datatypes",
       "# pipeline:segsize"},
      {"openmpi-4.1 --op gather --ranks 4 --bytes 256", "no-in-place", "# gather"},
      {"openmpi-4.1 --op scatter --ranks 8 --bytes 8K", "scatter-sendcount", "# scatter"},
      {"mpich-4 --op reduce_scatter --ranks 2 --bytes 64K", "no-in-place", "comm_size<=2"},
  }));
  CAPTURE(options);
  const test::Ending safe = tuned_file("--library " + options);
  REQUIRE(safe.status == 0);
  CHECK_THAT(safe.out, !Contains(rule));
  CHECK_THAT(safe.err, !Contains("Right only if"));

  const std::string assuming = fmt::format("--library {} --assume {}", options, assumption);
  const test::Ending fast = tuned_file(assuming);
  CHECK_THAT(fast.out, Contains(rule));
  CHECK_THAT(fast.err, Contains("Right only if"));
  const json row = test::rows_of("tune --machine xeon-6126 " + assuming).at(0);
  const double gain = row["default_us"].get<double>() / row["latency_us"].get<double>();
  CHECK_THAT(safe.err, Contains(fmt::format("--assume {}: {:.2f} in", assumption, gain)));
}

TEST_CASE("reduce_scatter_block has rules of its own") {
  CHECK_THAT(tuned_file("--library openmpi-4.1 --op reduce_scatter_block --ranks 8 --bytes 4M").out,
             Contains("\n13 # reduce_scatter_block\n"));
}

TEST_CASE("MPICH's release_gather is not turned off for all sizes by a gain at some") {
  const std::string sizes = GENERATE("1M", "8,1M");
  CHECK_THAT(
      tuned_file("--library mpich-4 --op allreduce --ranks 8 --bytes " + sizes).err,
      Contains("rules beat it in 1 of") && Contains("it stays") && !Contains("DEVICE_COLLECTIVE"));
}

TEST_CASE("MVAPICH2 is offered only what its variables force safely") {
  for (const json& row : test::rows_of("tune --machine xeon-6126 --library mvapich2-2.3 --op "
                                       "bcast,reduce,alltoall --ranks 6 --bytes 8,4K")) {
    CAPTURE(row);
    CHECK(row["algorithm"] != "shm_flat");
    if (row["op"] != "reduce") CHECK(row["algorithm"] == "auto");
  }
}

TEST_CASE("calls that take no time are tuned like any others") {
  const json rows = test::rows_of(
      "tune --machine xeon-6126 --op reduce_scatter --ranks 5,6 --bytes 0,8 --set "
      "collective_cycles=0");
  REQUIRE(rows.size() == 4);
  CHECK(rows[0]["latency_us"] == 0);
  CHECK(rows[0]["speedup"] == 1);
  CHECK(rows[0]["algorithm"] == "auto");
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
                       "pipeline --ranks 8 --bytes 4M --assume same-datatypes")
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
  const json rows = test::rows_of("tune --effort full --assume no-in-place,same-datatypes" +
                                  options + machines[0] + ',' + machines[1]);
  REQUIRE(rows.size() == 2);
  CHECK(rows[0]["algorithm"] == rows[1]["algorithm"]);
  for (const auto& [algorithm, regret] : regrets)
    CHECK(regrets.at(rows[0]["algorithm"]) <= 1.021 * regret);
}

TEST_CASE("of several values of a threshold, the best goes into the file") {
  const test::Ending ending = test::shell(
      "\"$shmsim\" tune --machine xeon-6126 --library openmpi-4.1 --op gather --ranks 4 --bytes 4K "
      "--set btl_vader_eager_limit=1K,16K -o rules");
  CHECK_THAT(ending.err, Contains("OMPI_MCA_btl_vader_eager_limit=16384"));
}

TEST_CASE("settings are printed as the library reads them") {
  const auto [options, printed] = GENERATE(table<std::string, std::string>({
      {"mpich-4 --set MPICH_CH4_SHM_POSIX_IQUEUE_CELL_SIZE=64K",
       " MPIR_CVAR_CH4_SHM_POSIX_IQUEUE_CELL_SIZE=65536\n"},
      {"mpich-4 --set MPIR_CVAR_CH4_CMA_ENABLE=on", " MPIR_CVAR_CH4_CMA_ENABLE=1\n"},
      {"mpich-4 --set cma=on", " MPIR_CVAR_CH4_CMA_ENABLE=1\n"},
      {"mpich-4 --set eager_limit=24K", " MPIR_CVAR_CH4_SHM_POSIX_IQUEUE_CELL_SIZE=24656\n"},
      {"mpich-4 --set MPIR_CVAR_BCAST_INTRA_ALGORITHM=binomial",
       "=binomial MPIR_CVAR_DEVICE_COLLECTIVES=none\n"},
      {"mpich-4-ucx --set eager_limit=24K", " UCX_RNDV_THRESH=24577\n"},
      {"openmpi-4.1 --set eager_limit=1K,24K", " OMPI_MCA_btl_vader_eager_limit=24632\n"},
      {"openmpi-4.1 --set btl_vader_eager_limit=512K",
       " OMPI_MCA_btl_vader_segment_size=33554432\n"},
      {"openmpi-4.1 --set coll_tuned_use_dynamic_rules=0", "would not read the rules"},
      {"openmpi-4.1 --algorithm binomial",
       "gather binomial competes only with --assume no-in-place"},
      {"openmpi-4.1 --set cma=off", " OMPI_MCA_btl_vader_single_copy_mechanism=none\n"},
      {"openmpi-5.0 --set OMPI_MCA_btl_vader_eager_limit=8K",
       " OMPI_MCA_btl_sm_eager_limit=8192\n"},
      {"openmpi-4.1 --set send_cycles=10", "has no variable for it"},
  }));
  CHECK_THAT(tuned_file("--op gather --ranks 4 --bytes 4K --library " + options).err,
             Contains(printed));
}

TEST_CASE("a setting is simulated with all that its variable does") {
  const auto latency = [](const std::string& setting) {
    return test::rows_of(
               "tune --machine xeon-6126 --library mpich-4 --op gather --ranks 2 --bytes 60K "
               "--set " +
               setting)
        .at(0)["latency_us"];
  };
  CHECK(latency("eager_limit=64K") == latency("MPIR_CVAR_CH4_SHM_POSIX_IQUEUE_CELL_SIZE=65616"));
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
      {"--library cray-mpich-8", "whose selection is not published"},
      {"--assume associative", "commutative"},
      {"--library openmpi-4.1 --set coll_tuned_allreduce_algorithm=3,4",
       "--assume commutative states that"},
      {"--library openmpi-4.1 --set coll_tuned_bcast_algorithm=pipeline --set "
       "coll_tuned_bcast_algorithm_segmentsize=8K",
       "--assume same-datatypes"},
      {"--library openmpi-4.1 --set coll_tuned_barrier_algorithm=two_proc", "no more than 2 ranks"},
      {"--library mpich-4 --set MPIR_CVAR_REDUCE_SCATTER_INTRA_ALGORITHM=noncommutative",
       "cannot be relied on"},
      {"--library mvapich2-2.3 --set MV2_ALLTOALL_TUNING=3", "--assume no-in-place"},
      {"--library openmpi-4.1 --set send_cycles=10,20 -o rules", "has no variable for send_cycles"},
  }));
  const test::Ending ending = test::program("tune --machine xeon-6126 " + options);
  CHECK(ending.status == 2);
  CHECK_THAT(ending.err, Contains(message));
}
