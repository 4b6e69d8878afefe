// Runs the real program, as a script would.

#include "support/program.hpp"

#include <nlohmann/json.hpp>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/units.hpp"
#include "support/catch.hpp"

using namespace shmsim;
using namespace shmsim::test;
using Catch::Contains;
using nlohmann::json;

namespace {

const std::string demo = "\"$examples/allreduce-16.toml\"";

}  // namespace

TEST_CASE("the ranks of a recording are divided among the nodes by --ppn") {
  need_otf2();
  const std::string replay =
      "replay " SHMSIM_SOURCE_DIR "/tests/tools/replay/version-1 --machine xeon-6126 --nodes 2 ";
  const auto total_of = [&](const std::string& options) {
    return rows_of(replay + options + " --table totals").at(0).at("total_s");
  };
  CHECK_THAT(program(replay + "--ppn 1").err,
             Contains("places 2 of 3 ranks; 2 nodes with --ppn 1"));
  need_simgrid();
  CHECK(total_of("--ppn 2") == total_of("--placement ppr:2:node"));
  CHECK(total_of("--ppn 2") != total_of(""));
}

TEST_CASE("bad usage and bad input end with status 2, a message and no results") {
  const auto [arguments, message] = GENERATE(table<std::string, std::string>({
      {"", "which command?"},
      {"--verison", "unknown option '--verison'; did you mean '--version'?"},
      {"simulate -o a -o b", "--output is given more than once"},
      {"simulate -o a --report ./a", "is also the file of"},
      {"simulate --shard 0/4", "--shard: '0' is not a whole number from 1 to 4"},
      {"simulate --shard 5/4", "--shard: '5' is not a whole number from 1 to 4"},
      {"simulate --shard 3", "--shard: '3' is not K/N"},
      {"simulate --merge absent.csv", "--merge: cannot read absent.csv.journal"},
      {"simulate --merge /dev/zero", "not a file"},
      {"simulate --merge a --shard 1/2", "--shard has no meaning beside --merge"},
      {"simulate --merge a.txt sweep.toml", "sweep.toml goes before --merge"},
      {"simulate -np 4", "-np is called --ranks"},
      {"simulate --ntasks=4", "--ntasks is called --ranks"},
      {"simulate -N2", "-N2 is called --nodes"},
      {"simulate -ppn 2", "-ppn is called --ppn"},
      {"simulate --cpus-per-task 4", "is called --placement core:pe=N"},
      {"simulate --map-by numa", "--map-by is called --placement"},
      {"simulate node.xml", "a topology goes after --machine"},
      {"check mine.cpp", "a plugin goes after --plugin"},
      {"replay .script", "a recording is named by its directory"},
      {"simulat", "unknown command 'simulat'; did you mean 'simulate'?"},
      {"simulate --rank 4", "unknown option '--rank'; did you mean '--ranks'?"},
      {"doctor --ranks 2 4", "unexpected '4'"},
      {"simulate --ranks", "--ranks"},
      {"simulate --ranks -1", "--ranks: '-1' is not a whole number"},
      {"simulate absent.toml", "cannot read absent.toml"},
      {"simulate --machine xeon-6126 --ranks 25", "24 hardware threads"},
      {"simulate -o absent/results.csv", "--output: cannot write absent/results.csv"},
      {"run --nodes 2", "only one node"},
      {"run --machine nowhere", "unknown machine 'nowhere'"},
      {"list", "Choices: machines"},
      {"list algoritms", "did you mean 'algorithms'?"},
      {"list queues --op bcast", "--op has no bearing"},
      {"doctor --ranks 2,4", "one value"},
      {"validate --ranks 4096", "cannot be scored"},
      {"validate --machine epyc-7h12", "is not this host"},
      {"validate --against absent.csv --runs 3", "--runs is for native runs"},
      {"validate --max-error low", "--max-error: 'low' is not a finite number"},
      {"calibrate --machine xeon-6126", "--machine needs --from"},
      {"calibrate --from absent.csv --into .script", "cannot create the directory .script"},
      {"calibrate --from absent.csv --slopes same -o ./same", "named for two outputs"},
      {"calibrate --from absent.csv --try wake_ns=1", "needs --cross-validate on"},
      {"calibrate --from absent.csv --rounds=-1", "--rounds: '-1' is not a whole number"},
  }));
  const Ending ending = program(arguments);
  CHECK(ending.status == 2);
  CHECK(ending.out.empty());
  CHECK_THAT(ending.err, Contains(message));
}

TEST_CASE("no output replaces an input") {
  const std::string arguments = GENERATE(
      as<std::string>(), "simulate case.toml -o case.toml", "simulate case.toml --report link",
      "explain case.toml --trace ./case.toml", "simulate --machine node.toml -o node.toml",
      "tune --machine node.toml --op bcast --bytes 8 -o node.toml",
      "list parameters --machine node.toml -o node.toml",
      "place --machine xeon-6126 --matrix pairs.csv -o pairs.csv",
      "check --plugin mine.cpp -o mine.cpp", "calibrate --from times.csv -o times.csv");
  const Ending ending = shell(R"sh(
    printf 'machine = "xeon-6126"\nbytes = 8\n' >case.toml; ln -s case.toml link
    printf '[topology]\nsynthetic = "core:4 pu:1"\n' >node.toml
    printf '0,8\n8,0\n' >pairs.csv; echo '// Mine.' >mine.cpp
    printf 'op,ranks,bytes,latency_us\nbcast,2,8,1\n' >times.csv
    cksum * >.before; "$shmsim" )sh" +
                              arguments + "; echo $?; cksum * | cmp - .before");
  CAPTURE(arguments);
  CHECK(ending.out == "2\n");
  CHECK_THAT(ending.err, Contains("is an input of this command"));
}

TEST_CASE("a machine file can be refitted in place") {
  const Ending ending = shell(R"sh(
    printf '[topology]\nsynthetic = "core:4 pu:1"\n' >node.toml
    printf 'op,ranks,bytes,latency_us\npingpong,2,8,1\n' >times.csv
    "$shmsim" calibrate --machine node.toml --from times.csv --advise off --rounds 1 -o node.toml
    grep -c '^.fitted' node.toml)sh");
  CHECK(ending.out == "1\n");
}

TEST_CASE("the name of the output gives its format, unless that is given") {
  const Ending ending = shell(R"sh(for file in a.CSV a.json 'a.csv --format table'; do
      "$shmsim" simulate --machine xeon-6126 --bytes 8 -o $file; head -c 1 ${file%% *}
    done)sh");
  CHECK(ending.out == "m[S");
}

TEST_CASE("a pair within one node of several is not reported as crossing nodes") {
  need_simgrid();
  const std::string pair = "simulate --machine xeon-6126 --op pingpong --bytes 8 --nodes 2 --ppn 4";
  const Ending within = program(pair);
  CHECK_THAT(within.out + within.err, Contains("share a node") && !Contains("only two nodes"));
  const Ending across = program(pair + " --placement node");
  CHECK_THAT(across.out + across.err, !Contains("share a node") && Contains("only two nodes"));
}

TEST_CASE("check makes its machine as large as the ranks need") {
  CHECK(program("check --op bcast --algorithm binomial --ranks 37 --schedules 1").status == 0);
}

TEST_CASE("help is also a command") {
  CHECK(program("help").out == program("--help").out);
  CHECK(program("help tune").out == program("tune --help").out);
}

TEST_CASE("the demo marks one fastest algorithm for each size and placement") {
  const Ending ending = program("simulate --bytes 8..1K " + demo);
  CHECK(ending.status == 0);
  CHECK_THAT(ending.out, Contains("\nplacement core\n") && Contains("\nplacement socket\n") &&
                             Contains("rabenseifner") && Contains("ran recursive_doubling"));
  CHECK(std::ranges::count(ending.out, '*') == 1 + 8 * 2);  // One more is in the legend.
  for (const std::string_view line : split(ending.out, '\n')) CHECK(line.size() <= 132);
}

TEST_CASE("the output is the same for any number of workers") {
  const std::string sweep = "simulate " + demo + " --ranks 5 --bytes 8,64K --format csv --jobs ";
  const Ending alone = program(sweep + "1");
  CHECK(alone.status == 0);
  CHECK(program(sweep + "2").out == alone.out);
  CHECK(program(sweep + "7").out == alone.out);
}

TEST_CASE("simulate and run give their rows in the same order") {
  const std::string sweep = demo + " --ranks 2 --bytes 8,4K --placement core --iterations 3";
  const json simulated = rows_of("simulate " + sweep);
  const json native = rows_of("run " + sweep);
  REQUIRE(simulated.size() == native.size());
  for (std::size_t row = 0; row < native.size(); ++row) {
    for (const char* column : {"algorithm", "bytes", "ran", "iterations"}) {
      CHECK(simulated[row][column] == native[row][column]);
    }
    CHECK(native[row]["machine"] == "host");
    CHECK(native[row]["verified"] == "yes");
    CHECK(native[row]["latency_us"] > 0);
  }
}

TEST_CASE("verifying a simulation changes none of its times") {
  const std::string one_case = "simulate --machine xeon-6126 --ranks 5 --bytes 64K";
  const json plain = rows_of(one_case)[0];
  const json verified = rows_of(one_case + " --verify")[0];
  CHECK(plain["verified"] == "no");
  CHECK(verified["verified"] == "yes");
  CHECK(verified["latency_us"] == plain["latency_us"]);
}

TEST_CASE("placement, settings and model parameters reach the simulation") {
  const std::string pingpong = "simulate --machine xeon-6126 --op pingpong ";
  const json placed = rows_of(pingpong + "--bytes 8 --placement cores:0+1,cores:0+12");
  CHECK(placed[0]["latency_us"] < placed[1]["latency_us"]);
  const json slowed = rows_of(pingpong + "--bytes 8 --set line_same_l3_ns=50,500");
  CHECK(slowed[0]["latency_us"] < slowed[1]["latency_us"]);
  const json copied = rows_of(pingpong + "--bytes 1M --set cma=on,off");
  CHECK(copied[0]["protocol"] == "cma");
  CHECK(copied[1]["protocol"] == "copy");
  CHECK(copied[1]["settings"] == "cma=off");
}

TEST_CASE("an output file is replaced by results, and not by a failure") {
  const Ending ending = shell(R"(echo old >results
      "$shmsim" simulate --ranks 0 -o results; cat results
      "$shmsim" list ops --format csv -o results; head -1 results; ls -A | grep -c part)");
  CHECK(ending.out == "old\nop,bytes\n0\n");
}

TEST_CASE("each listing shows what the other commands accept") {
  const auto [arguments, column, entry] = GENERATE(table<std::string, std::string, std::string>({
      {"machines", "machine", "epyc-9374f"},
      {"libraries", "library", "shmsim"},
      {"ops", "op", "reduce_scatter"},
      {"algorithms", "algorithm", "rabenseifner"},
      {"algorithms --op bcast", "op", "bcast"},
      {"queues", "queue", "pair_ring"},
      {"placements", "placement", "l3cache"},
      {"settings --set eager_limit=3K", "value", "3K"},
      {"parameters --machine xeon-6126 --set clock_ghz=1", "origin", "user"},
  }));
  std::vector<std::string> entries;
  for (const json& row : rows_of("list " + arguments)) entries.push_back(row[column]);
  CHECK_THAT(entries, Catch::VectorContains(entry));
}

TEST_CASE("doctor reports on cores, CMA and shared memory") {
  CHECK_THAT(program("doctor").out,
             Contains("usable cores") && Contains("CMA") && Contains("MiB needed"));
  CHECK(rows_of("doctor --ranks 4096")[1]["status"] == "limited");
}

TEST_CASE("doctor compares a real library's queues with /dev/shm, and shmsim's with memory") {
  const auto ending = shell_with_mounts(R"(
mount -t tmpfs -o size=16M none /dev/shm
for options in 'mpich-4 --ranks 32' 'mpich-4 --ranks 8' 'openmpi-4.1 --ranks 5' \
               'mpich-4-ucx --ranks 4' 'shmsim --ranks 32'; do
  "$shmsim" doctor --library $options | awk '/^shared memory/ { print $3 }'
done)");
  if (!ending) return;
  CHECK(ending->out == "limited\nok\nlimited\nlimited\nok\n");
}

TEST_CASE("simulated results validate without error, reject a wrong machine, and refit it") {
  const Ending ending = shell(R"(set -e
"$shmsim" simulate --machine synthetic:"core:2 pu:1" --op pingpong --bytes 0,8 --format csv -o a.csv
"$shmsim" validate --against a.csv --max-error 0.01 -o /dev/null
"$shmsim" validate --against a.csv --set line_same_l3_ns=200 --max-error 20 -o /dev/null || echo gate $?
printf '[topology]\nsynthetic = "core:2 pu:1"\n[estimated]\nline_same_l3_ns = 90\n' >base.toml
"$shmsim" calibrate --machine base.toml --from a.csv --fit line_same_l3_ns -o fitted.toml
"$shmsim" validate --against a.csv --machine fitted.toml --max-error 2 -o /dev/null
"$shmsim" simulate --machine fitted.toml --op pingpong,barrier --bytes 8)");
  INFO(ending.err);
  CHECK(ending.status == 0);
  CHECK_THAT(ending.out, Contains("gate 1\n") && Contains("op pingpong: ") &&
                             Contains("; this machine was measured with this library\n") &&
                             Contains("op barrier: "));
}

TEST_CASE("validate compares native runs with the simulation, and saves the error") {
  const Ending ending = shell(R"(set -e
"$shmsim" validate --op allreduce --ranks 1 --bytes 64K --runs 2 --format json --save here.toml
"$shmsim" simulate --machine here.toml --op allreduce --ranks 1 --bytes 64K |
  grep -q 'this machine was measured with this library$')");
  INFO(ending.err);
  REQUIRE(ending.status == 0);
  const json row = json::parse(ending.out).at(0);
  CHECK(row["calibration"] == "estimated");  // No error was known yet.
  CHECK(row["spread_pct"] >= 0);
  CHECK(row["error_pct"].get<double>() ==
        Approx(100 * (row["latency_us"].get<double>() / row["measured_us"].get<double>() - 1))
            .margin(0.1));
}
