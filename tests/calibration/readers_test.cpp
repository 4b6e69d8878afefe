#include <random>

#include <catch2/catch.hpp>

#include "options.hpp"
#include "shmsim/base/text.hpp"
#include "support/refusal.hpp"

using namespace shmsim;
using namespace shmsim::test;
using Catch::Contains;

namespace {

using Lines = std::vector<std::string>;

Lines rows_in(const Observations& observations) {
  Lines rows;
  for (const auto& [asked, measured_us, origin] : observations.rows) {
    rows.push_back(fmt::format("{} {} {} {}", name_of(asked.benchmark.op, op_names), asked.ranks,
                               asked.benchmark.bytes, measured_us));
  }
  return rows;
}

const std::string osu_bcast = R"(
# OSU MPI Broadcast Latency Test v7.5
# Datatype: MPI_CHAR.
# Size       Avg Latency(us)
1                       0.52
2048                   11.25
)";

const std::string osu_latency = "# OSU MPI Latency Test v5.9\n# Size   Latency (us)\n8   0.25\n";

}  // namespace

TEST_CASE("a table means the same however a spreadsheet saved it") {
  const std::string text = GENERATE(
      "op,ranks,bytes,latency_us\nbcast,4,8,0.5\nbcast,4,2048,1234.5\n",
      "\xEF\xBB\xBFop,ranks,bytes,latency_us\r\nbcast,4,8,0.5\r\nbcast,4,2048,1234.5",
      "op,ranks,bytes,latency_us\rbcast,4,8,0.5\rbcast,4,2048,1234.5\r",
      "sep=;\nop;ranks;bytes;latency_us\nbcast;4;8;0,5\nbcast;4;2.048;1.234,5\n",
      "op\tranks\tbytes\tlatency_us\nbcast\t4.0\t8\t5E-01\nbcast\t4\t2K\t1234.5\n",
      "My \"best\" run,,,\n,,,\nLatency (us), Bytes ,OP,Ranks,remark\n0.5,8,Bcast,4\n,,,\n\n"
      "\"1,234.5\",\"2,048\",bcast,4,\"slow, \"\"cold\"\"\nnode\"\n",
      "op,ranks,bytes,latency_us\nbcast,4,8,0.5\nlatency_us,bytes,ranks,op\n1234.5,2048,4,bcast\n",
      "op,ranks,bytes,latency_us,measured_us\nbcast,4,8,9,0.5\nbcast,4,2048,9,1234.5\n");
  CAPTURE(text);
  CHECK(rows_in(observe(text)) == Lines{"bcast 4 8 0.5", "bcast 4 2048 1234.5"});
}

TEST_CASE("a table that is wrong or ambiguous is refused with its line and the cause") {
  const auto [rows, message] = GENERATE(table<std::string, std::string>({
      {"op,bytes,latency_us\nbcast,8,0,5\n", ":2: the row has 4 cells and the header 3"},
      {"op;bytes;latency_us\nbcast;8;1.234\n", ":2: the time: '1.234' may have decimals or a"},
      {"op;bytes;latency_us\nbcast;8;0,5\nbcast;16;0.6\n", ":3: the time: '0.6' does not go with"},
      {"op,bytes,latency_us\nbcast,8,fast\n", ":2: the time: 'fast' is not a finite number"},
      {"op,bytes,latency_us\nbcast,8,-1\n", ":2: the time is negative"},
      {"op,bytes,latency_us\nbcast,8,1\n,16,2\n", ":3: op: the cell is empty"},
      {"op,bytes,latency_us\nbcsat,8,1\n", ":2: op: unknown operation 'bcsat'"},
      {"op,bytes,latency_us\nbcast,1.05E+06,1\n", ":2: bytes: '1.05E+06' is not a size"},
      {"op,bytes,latency_us\nbcast,8..64,1\n", ":2: bytes:"},
      {"op,latency_us\nbcast,1\n", ":2: the size is missing; give --bytes"},
      {"op,op,bytes,latency_us\nbcast,scan,8,1\n", "two columns named op"},
      {"op,bytes,latency_us\n\"bcast,8,1\n", ":2: a quotation mark is never closed"},
      {"op,bytes,latency_us\n", "no row to use"},
      {"op,bytes,time\nbcast,8,1\n", "is not CSV with a latency_us column"},
  }));
  CHECK_THAT(refusal_of([text = rows] { observe(text); }), Contains(message));
}

TEST_CASE("rows that cannot be scored are counted") {
  const Observations seen = observe(
      "op,nodes,bytes,latency_us,notes\nbcast,1,8,1\nbcast,2,8,3\nbcast,1,8,\n"
      "bcast,1,8,7,oversubscribed: ranks shared hardware threads\n");
  CHECK(rows_in(seen) == Lines{"bcast 2 8 1", "bcast 2 8 3"});
  CHECK(seen.rows.back().asked.nodes == 2);
  CHECK(seen.notes ==
        Lines{"left out 1 row with more ranks than cores", "left out 1 row without a time"});
}

TEST_CASE("options select among what rows state, and supply what they do not") {
  const std::string text =
      "machine,op,ranks,bytes,settings,latency_us\n"
      "xeon-6126,bcast,4,1024,cma=off;cells=8,1\n"
      "xeon-6126,bcast,8,1024,,2\n"
      "epyc-7h12,bcast,4,1024,,3\n";
  const Observations seen = observe(text, {{"machine", "xeon-6126"},
                                           {"ranks", "2..4"},
                                           {"bytes", "1K"},
                                           {"placement", "socket"},
                                           {"set", "cma=on"}});
  REQUIRE(rows_in(seen) == Lines{"bcast 4 1024 1"});
  CHECK(seen.rows[0].asked.placement.text == "socket");
  CHECK(seen.rows[0].asked.settings_text() == "cells=8;cma=on");
  CHECK(refusal_of([&] { observe(text, {{"ranks", "5"}}); }) ==
        "--ranks selects no row. Choices: 4, 8");

  const TemporaryDirectory directory;
  const std::string file =
      directory.write("mine.toml", "name = 'epyc-7h12'\n[topology]\nsynthetic = 'core:4 pu:1'\n");
  const Observations replaced = observe(text, {{"machine", file}});
  REQUIRE(rows_in(replaced) == Lines{"bcast 4 1024 3"});
  CHECK(replaced.rows[0].asked.machine.text == file);
}

TEST_CASE("OSU's tables are read as it prints them") {
  const Observations seen = observe("Job 4711 on node07\n" + osu_bcast + R"(4711
# OSU MPI Barrier Latency Test v7.5
# Avg Latency(us)   Min Latency(us)   Max Latency(us)  Iterations
             1.50              1.40              1.60        1000
12.75
# OSU MPI Bandwidth Test v5.9
# Size      Bandwidth (MB/s)
4096                 8192.00
# OSU MPI Bi-Directional Bandwidth Test v5.9
# Size      Bandwidth (MB/s)
4096                 9000.00
0: # OSU MPI All-to-All Personalized Exchange Latency Test
0: # Size       Avg Latency(us)  Validation
0: 4                       3.00        Pass
0: 8                       3.10        Fail
)",
                                    {{"ranks", "16"}, {"library", "mpich-4"}});
  CHECK(rows_in(seen) == Lines{"bcast 16 1 0.52", "bcast 16 2048 11.25", "barrier 16 0 1.5",
                               "bandwidth 2 4096 0.5", "alltoall 16 4 3"});
  CHECK(seen.rows[0].asked.benchmark.type == Type::int8);
  REQUIRE(seen.notes.size() == 2);
  CHECK_THAT(seen.notes[0], Contains("bi-directional bandwidth"));
  CHECK_THAT(seen.notes[1], Contains("failed their validation"));
}

TEST_CASE("IMB's tables give their own ranks and the mean over them") {
  CHECK(rows_in(observe(R"(# List of Benchmarks to run:
# PingPong
#---------------------------------------------------
# Benchmarking PingPong
# #processes = 2
# ( 6 additional processes waiting in MPI_Barrier)
#---------------------------------------------------
       #bytes #repetitions      t[usec]   Mbytes/sec
            0         1000         0.20         0.00
# Benchmarking Allreduce
# #processes = 8
       #bytes #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]
            4         1000         0.90         1.30         1.10
      4194304 time-out.; Time limit (secs_per_sample * msg_sizes_list_len) is over
# Benchmarking Barrier
# #processes = 4
 #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]
         1000         0.70         0.80         0.75
# All processes entering MPI_Finalize
)")) == Lines{"pingpong 2 0 0.2", "allreduce 8 4 1.1", "barrier 4 0 0.75"});
}

TEST_CASE("ranks that a log lacks come from a list in turn or from a label, never from a guess") {
  const Lines expected{"bcast 4 1 0.52", "bcast 4 2048 11.25", "pingpong 2 8 0.25",
                       "bcast 8 1 0.52", "bcast 8 2048 11.25"};
  const std::string log = osu_bcast + osu_latency + osu_bcast;
  CHECK(rows_in(observe(log, {{"ranks", "4,8"}})) == expected);
  CHECK(rows_in(observe("# shmsim: ranks=4" + osu_bcast + "# shmsim:\n" + osu_latency +
                        "# shmsim: ranks=8" + osu_bcast)) == expected);
  CHECK_THAT(refusal_of([&] { observe(log); }), Contains(":5: the output does not say how many"));
  CHECK_THAT(refusal_of([&] { observe(log, {{"ranks", "2,4,8"}}); }),
             Contains("3 different values for the 2 table(s)"));
}

TEST_CASE("a job's noise never changes what a log says") {
  const Lines noise{"",
                    "srun: Job step aborted",
                    "[node07:4711] UCX  WARN  8 0.50",
                    "4711",
                    "# a comment",
                    "real\t0m1.250s",
                    "3 ranks took 2.50 s",
                    "2027-01-01 05:20:24",
                    "99999999999999999999999 1.00",
                    "--------",
                    "1.2.3"};
  std::mt19937 random(GENERATE(range(0, 50)));
  const bool of_imb = random() % 2 == 0;
  std::string log;
  const auto print = [&](const std::string& line) {
    while (random() % 3 == 0) log += noise[random() % noise.size()] + '\n';
    log += line + (random() % 2 == 0 ? "\n" : " \r\n");
  };
  print(of_imb ? "# Benchmarking Gather" : "# OSU MPI Gather Latency Test v7.3");
  print(of_imb ? "# #processes = 6" : "# Datatype: MPI_CHAR.");
  print(of_imb ? " #bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]"
               : "# Size  Avg Latency(us)");
  Lines expected;
  for (std::size_t bytes = 1; bytes <= mib; bytes <<= 1 + random() % 4) {
    const double us = static_cast<double>(1 + random() % 1'000'000) / 100;
    print(of_imb ? fmt::format("{:13}{:13}{:13.2f}{:13.2f}{:13.2f}", bytes, 1000, 0.01, 1e4, us)
                 : fmt::format("{:<10}{:20.2f}", bytes, us));
    expected.push_back(fmt::format("gather 6 {} {}", bytes, us));
  }
  print("done");
  CAPTURE(log);
  CHECK(rows_in(observe(log, {{"ranks", "6"}})) == expected);
}

TEST_CASE("a damaged file is read or refused, and nothing else") {
  std::mt19937 random(1);
  int refused = 0;
  constexpr int trials = 600;
  const Lines samples{osu_bcast, "op;bytes;latency_us\n\"bcast\";8;0,5\n", ",,\n40,,\n41,42,\n",
                      "# Benchmarking Barrier\n# #processes = 4\n#repetitions t_avg[usec]\n9 0.75"};
  for (int trial = 0; trial < trials; ++trial) {
    std::string text = samples[trial % samples.size()];
    for (int edit = 0; edit < 3; ++edit) {
      const std::string_view letters = "\"\n,;.# 09-e";
      text.replace(random() % text.size(), random() % 3, 1, letters[random() % letters.size()]);
    }
    if (refusal_of([&] { observe(text, {{"ranks", "4"}}); }) != "(accepted)") ++refused;
  }
  CHECK(refused > 0);
  CHECK(refused < trials);
}

TEST_CASE("a core-to-core matrix is its lower triangle") {
  const std::string text = GENERATE(",,\n40.5,,\n110,120,\n", "CPU: some\n\n;;\n40,5;;\n110;120;\n",
                                    "0,40.5,110\n40.5,0,120\n110,120,0\n");
  const Records records = records_of(text);
  REQUIRE(records.matrices.size() == 1);
  CHECK(records.matrices[0].ns == std::vector<std::vector<double>>{{}, {40.5}, {110, 120}});
  CHECK_THAT(refusal_of([] { records_of(",,,\n40,,,\n41,42,43,\n"); }),
             Contains(":3: in a core-to-core matrix this row has 2 latencies, not 3"));
}
