#include <random>

#include "support/catch.hpp"
#include "support/options.hpp"
#include "support/refusal.hpp"

using namespace shmsim;
using namespace shmsim::test;
using Catch::Contains;

namespace {

const std::string osu_bcast = R"(
# OSU MPI Broadcast Latency Test v7.5
# Datatype: MPI_CHAR.
# Size       Avg Latency(us)
1                       0.52
2048                   11.25
)";

const std::string osu_latency = "# OSU MPI Latency Test v5.9\n# Size   Latency (us)\n8   0.25\n";

std::string imb_table(const std::string& benchmark, const std::string& processes) {
  return "# Benchmarking " + benchmark + "\n# #processes = " + processes +
         "\n #bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n";
}

}  // namespace

TEST_CASE("OSU's tables are read as it prints them") {
  const Observations seen = observe("Job 4711 on node07\n" + osu_bcast + R"(4711
# OSU MPI Barrier Latency Test v7.5
# Avg Latency(us)   Min Latency(us)   Max Latency(us)  Iterations
             1.50              1.40              1.60        1000
12.75
# OSU MPI Bandwidth Test v5.9
# Size      Bandwidth (MB/s)
4096                 8192.00
# OSU MPI Multi-threaded Latency Test v5.9
# Size      Latency (us)
4096                 9000.00
0: # OSU MPI All-to-All Personalized Exchange Latency Test
0: # Size       Avg Latency(us)  Validation
0: 4                       3.00        Pass
0: 8                       3.10        Fail
)",
                                    {{"ranks", "16"}, {"library", "mpich-4"}});
  CHECK(rows_in(seen) == Texts{"bcast 16 1 0.52", "bcast 16 2048 11.25", "barrier 16 0 1.5",
                               "bandwidth 2 4096 0.5", "alltoall 16 4 3"});
  CHECK(seen.rows[0].asked.benchmark.type == Type::int8);
  REQUIRE(seen.notes.size() == 2);
  CHECK_THAT(seen.notes[0], Contains("multi-threaded latency"));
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
)")) == Texts{"pingpong 2 0 0.2", "allreduce 8 4 1.1", "barrier 4 0 0.75"});
}

TEST_CASE("ranks that a log lacks come from a list in turn or from a label, never from a guess") {
  const Texts expected{"bcast 4 1 0.52", "bcast 4 2048 11.25", "pingpong 2 8 0.25",
                       "bcast 8 1 0.52", "bcast 8 2048 11.25"};
  const std::string log = osu_bcast + osu_latency + osu_bcast;
  CHECK(rows_in(observe(log, {{"ranks", "4,8"}})) == expected);
  CHECK(rows_in(observe("# shmsim: ranks=4" + osu_bcast + "# shmsim:\n" + osu_latency +
                        "# shmsim: ranks=8" + osu_bcast)) == expected);
  CHECK_THAT(refusal_of([&] { observe(log); }), Contains(":5: the file does not say how many"));
  CHECK_THAT(refusal_of([&] { observe(log, {{"ranks", "2,4,8"}}); }),
             Contains("3 different values for the 2 table(s)"));
}

TEST_CASE("a job's noise never changes what a log says") {
  const Texts noise{"",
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
  Texts expected;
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

TEST_CASE("the size of IMB's Reduce_scatter is one rank's block after version 2019.0") {
  const std::string table = imb_table("Reduce_scatter", "8") + "64 1000 1.00 3.00 2.00\n";
  const auto [version, row] = GENERATE(Catch::Generators::table<std::string, std::string>({
      {"Intel (R) MPI Benchmark Suite V3.2", "reduce_scatter 8 64 2"},
      {"Intel(R) MPI Benchmarks 2018 Update 1", "reduce_scatter 8 64 2"},
      {"Intel(R) MPI Benchmarks 2019", "reduce_scatter 8 64 2"},
      {"Intel(R) MPI Benchmarks 2019 Update 1", "reduce_scatter 8 512 2"},
      {"Intel(R) MPI Benchmarks 2021.7", "reduce_scatter 8 512 2"},
  }));
  CHECK(rows_in(observe("#    " + version + ", MPI-1 part\n" + table)) == Texts{row});
  CHECK_THAT(refusal_of([&] { observe(table); }), Contains("without the line of IMB's version"));
}

TEST_CASE("IMB's options change what its rows mean") {
  const Observations seen = observe(
      "#    Intel(R) MPI Benchmarks 2021.7, MPI-1 part\n"
      "# IMB-MPI1 -off_cache -1 -sync off -root_shift on -msglen sizes -map 4x1\n"
      "# MPI_Datatype                   :   MPI_BYTE\n"
      "# MPI_Datatype for reductions    :   MPI_DOUBLE\n" +
      imb_table("Allreduce", "4") +
      "4096 1000 1.00 3.00 2.00\n64 1000 0.25 0.75 0.50\n8192 1000 2.0\n" +
      imb_table("Bcast", "4") + "8 1000 0.25 0.75 0.50\n" +
      "#    Intel(R) MPI Benchmarks 2021.7, MPI-1 part\n"
      "# Benchmarking PingPong\n# #processes = 2\n"
      "Group #bytes #repetitions t[usec] Mbytes/sec\n0 16 1000 0.25 64.00\n");
  REQUIRE(rows_in(seen) == Texts{"allreduce 4 4096 2", "allreduce 4 64 0.5", "pingpong 2 16 0.25"});
  const Benchmark& first = seen.rows.front().asked.benchmark;
  CHECK(first.type == Type::float64);
  CHECK(first.buffers == Buffers::cold);
  CHECK(first.method == Method::back_to_back);
  CHECK(seen.rows.back().asked.benchmark.buffers == Buffers::reused);
  CHECK(seen.notes[0] == "left out 1 row cut short or mixed with other output");
  CHECK_THAT(seen.notes[1], Contains("1 row with -root_shift"));
}

TEST_CASE("a run of IMB that is not plain is counted, not scored") {
  const std::string plain =
      "# Intel(R) MPI Benchmarks 2021.7, MPI-1 part\n"
      "# IMB-MPI1 -contig_type base -imb_barrier off\n" +
      imb_table("Bcast", "4") + "8 1000 0.25 0.75 0.50\n";
  const std::string option =
      GENERATE("-contig_type resize", "-contig_type base_vec", "-map 2x2", "-imb_barrier on",
               "-warm_up off", "-mem_alloc_type device", "-thread_level multiple", "-load a.yaml");
  const std::string other = "# Intel(R) MPI Benchmarks 2021.7, MPI-1 part\n# IMB-MPI1 " + option +
                            '\n' + imb_table("Bcast", "4") + "16 1000 1.00 3.00 2.00\n";
  const Observations seen = observe(other + plain, {{"library", "mpich-4"}});
  CHECK(rows_in(seen) == Texts{"bcast 4 8 0.5"});
  CHECK(seen.notes == Texts{"left out 1 row with " + option + ", which is not simulated"});
}

TEST_CASE("each type of OSU 7.1 to 7.3 has its rows, with or without a heading of its own") {
  const std::string heading = GENERATE("", "# Size  Avg Latency(us)\n");
  const Observations seen = observe(
      "# OSU MPI Latency Test v7.2\n# Size  Latency (us)\n# Datatype: MPI_CHAR.\n"
      "4  0.25\n8  0.50\n# Datatype: MPI_INT.\n" +
      heading + "4  0.75\n8  1.00\n");
  REQUIRE(rows_in(seen) ==
          Texts{"pingpong 2 4 0.25", "pingpong 2 8 0.5", "pingpong 2 4 0.75", "pingpong 2 8 1"});
  CHECK(seen.rows.back().asked.benchmark.type == Type::int32);
}

TEST_CASE(
    "the option --ranks is for a log's collectives, and rows that an option leaves out are "
    "counted") {
  const std::string log = osu_bcast +
                          "# OSU MPI_Put Latency Test v5.6.3\n"
                          "# Synchronization: MPI_Win_flush\n# Size  Latency (us)\n8  0.05\n";
  CHECK(rows_in(observe(log, {{"ranks", "8"}})).back() == "put 2 8 0.05");
  CHECK(observe(log, {{"op", "put"}, {"library", "mpich-4"}}).notes ==
        Texts{"left out 2 rows that --op does not select"});
}

TEST_CASE("rows above a log's first title are counted") {
  const std::string top =
      GENERATE("# Size  Latency (us)\n8  0.25\n", "#bytes #repetitions t[usec]\n8 1000 0.25\n");
  CHECK(observe(top + osu_latency, {{"library", "mpich-4"}}).notes ==
        Texts{"left out 1 row under a heading without a known title"});
}

TEST_CASE("OSU's active epochs are scored as the ping-pong that they are") {
  const auto [call, sync] = GENERATE(table<std::string, std::string>(
      {{"MPI_Win_fence", "fence"}, {"MPI_Win_post/start/complete/wait", "pscw"}}));
  const Observations seen = observe("# OSU MPI_Get latency Test\n# Synchronization: " + call +
                                    "\n# Size  Latency (us)\n1  0.25\n");
  CHECK(seen.rows.at(0).asked.settings_text() == "sync=" + sync + ";pattern=pingpong");
}

TEST_CASE("OSU's one-sided tables give their window and synchronisation") {
  const Observations seen = observe(
      "# OSU MPI_Put Latency Test v5.9\n# Window creation: MPI_Win_create\n"
      "# Synchronization: MPI_Win_lock/unlock\n# Size  Latency (us)\n1  0.25\n");
  REQUIRE(rows_in(seen) == Texts{"put 2 1 0.25"});
  CHECK(seen.rows[0].asked.settings_text() == "window=create;sync=lock");
}

TEST_CASE("each kind of OSU's tables becomes the case that it times") {
  const std::string times = "\n# Size  Avg Latency(us)\n8  2.00\n";
  const std::string rates = "\n# Size  Bandwidth (MB/s)\n8  4.00\n";
  const std::string overlap = "\n# Overall = Coll. Init + Compute + MPI_Test + MPI_Wait\n\n";
  const std::string active = "\n# Synchronization: MPI_Win_post/start/complete/wait";
  const std::string grid =
      "Dimensions size = 4 3 \nTime took to create topology graph:50.10 us.\n\n";
  const auto [log, row, settings] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"# OSU MPI Bi-Directional Bandwidth Test v7.4" + rates, "bibandwidth 2 8 2", ""},
      {"# OSU MPI Multi Latency Test" + times, "multi_pingpong 12 8 2", ""},
      {"# OSU MPI Multiple Bandwidth / Message Rate Test\n# [ pairs: 6 ] [ window size: 64 ]\n"
       "# Size  MB/s  Messages/s\n8  4.00  500000.00\n",
       "multi_bandwidth 12 8 2", ""},
      {"# OSU MPI All-to-Allv Personalized Exchange Latency Test" + times, "alltoallv 12 8 2", ""},
      {"# OSU MPI Non-Blocking Broadcast Latency Test" + overlap +
           "# Size  Overall(us)  Compute(us)  Pure Comm.(us)  Overlap(%)\n8  5.00  2.50  2.00  "
           "0.00\n",
       "ibcast 12 8 2", "compute_ns=0"},
      {"# OSU MPI Non-blocking Barrier Latency Test" + overlap +
           "# Overall(us)  Compute(us)  Coll. Init(us)  MPI_Test(us)  MPI_Wait(us)  Pure Comm.(us) "
           " "
           "Min Comm.(us)  Max Comm.(us)  Overlap(%)\n5.00  2.50  0.50  0.00  1.90  2.00  1.00  "
           "3.00  0.00\n",
       "ibarrier 12 0 2", "compute_ns=0"},
      {"# OSU MPI Gatherv Persistent Latency Test" + times, "igatherv 12 8 2", "compute_ns=0"},
      {grid + "# OSU MPI Neighborhood Allgatherv Latency Test" + times, "neighbor_allgather 12 8 2",
       "dimensions=2;stencil=box"},
      {grid + "# OSU MPI All-to-Allw Personalized Exchange Latency Test" + times,
       "neighbor_alltoall 12 8 2", "dimensions=2;stencil=box"},
      {"# OSU MPI_Compare_and_swap latency Test" + times, "compare_and_swap 2 8 2", ""},
      {"# OSU MPI_Get Bandwidth Test" + active + rates, "get_bandwidth 2 8 2", "sync=pscw"},
      {"# OSU MPI_Put Bi-directional Bandwidth Test" + active + rates, "put_bandwidth 2 8 4",
       "pattern=ring;sync=pscw"},
  }));
  const Observations seen = observe(log, {{"ranks", "12"}, {"library", "mpich-4"}});
  REQUIRE(rows_in(seen) == Texts{row});
  CHECK(seen.rows[0].asked.settings_text() == settings);
}

TEST_CASE("OSU's fetch-and-op without a type is of one word") {
  const Observations seen = observe(
      "# OSU MPI_Fetch_and_op latency Test v5.6.3\n# Synchronization: MPI_Win_flush\n# Size  "
      "Latency (us)\n8  0.05\n");
  CHECK(seen.rows.at(0).asked.benchmark.type == Type::int64);
}

TEST_CASE("the rows of a benchmark that we lack are counted, and never join another's") {
  const std::string row = "8 1000 1.00 3.00 2.00\n";
  const std::string osu_rows = "# Size  Avg Latency(us)\n4096  9.00\n";
  const auto [other, reason] = GENERATE_COPY(table<std::string, std::string>({
      {"# OSU OpenSHMEM Broadcast Latency Test v7.4\n" + osu_rows, "'openshmem broadcast latency'"},
      {"# OSU MPI-CUDA Broadcast Latency Test v7.4\n" + osu_rows, "'mpi-cuda broadcast latency'"},
      {"# My own benchmark\n" + osu_rows, "without a known title"},
      {"# Datatype: MPI_INT.\n# Size  Avg Latency(us)  Transmit Size\n8  1.00  4\n", "derived"},
      {"# Datatype: MPI_SHORT.\n" + osu_rows, "of the type mpi_short"},
      {"# OSU MPI Non-blocking Barrier Latency Test\n# Overall(us)  Compute(us)\n5.00  2.50\n",
       "without the column 'Pure Comm.'"},
      {"# OSU MPI Non-blocking Gather Latency Test\n# Size  Overall(us)  Compute(us)  Pure "
       "Comm.(us)  Overlap(%)\n8  5.00  2.50  2.4\n",
       "cut short"},
      {"# OSU MPI Neighborhood Alltoall Latency Test\n" + osu_rows, "'Dimensions size'"},
      {"Dimensions size = 12 6\n# OSU MPI Neighborhood Alltoall Latency Test\n" + osu_rows,
       "another grid"},
      {"# OSU MPI Multiple Bandwidth / Message Rate Test\n# [ pairs: 2 ] [ window size: 8 ]\n" +
           osu_rows,
       "another window"},
      {"# OSU MPI Gather Latency Test\n8  1.00\n", "without a heading"},
      {"1  0.75\n", "without a heading"},
      {"64  0.75\n", "out of the order of sizes"},
      {"4096  -nan\n", "mixed with other output"},
      {"4096", "cut short"},
      {imb_table("Bcast", "4; rank order (rowwise):\n#  0  2\n#  1  3") + row, "with -map"},
      {"2147483648  9.00\n", "of over 1GiB"},
      {"4096  9.00[node07] warning\n", "mixed with other output"},
      {"# OSU MPI_Get latency Test\n# Synchronization: MPI_Win_flush_local\n" + osu_rows,
       "with mpi_win_flush_local"},
      {imb_table("Accumulate", "2") + row, "'accumulate'"},
      {imb_table("Stencil2D (2 x 2)", "4") + row, "'stencil2d'"},
      {imb_table("PingPong", "8") + row, "several pairs"},
      {imb_table("Alltoall", "8") + "8 int-overflow; The production rank*size\n", "without a time"},
  }));
  const Observations seen = observe(osu_bcast + other, {{"ranks", "4"}, {"library", "mpich-4"}});
  CHECK(rows_in(seen) == Texts{"bcast 4 1 0.52", "bcast 4 2048 11.25"});
  REQUIRE(seen.notes.size() == 1);
  CHECK_THAT(seen.notes[0], Contains("left out 1 row") && Contains(reason));
}

TEST_CASE("a log may have the time before each line, and the shell's trace between them") {
  CHECK(rows_in(observe("+ echo '# shmsim: ranks=8'\n"
                        "09:59:58 #shmsim: ranks=8\n"
                        "09:59:59 # OSU MPI Scatter Latency Test v7.5\n"
                        "10:00:00 # Size  Avg Latency(us)\n"
                        "10:00:01 4  0.75\n")) == Texts{"scatter 8 4 0.75"});
}

TEST_CASE("all ranks select the rows that fill the machine, or say that a log did") {
  const Options full{{"machine", "xeon-6126"}, {"ranks", "all"}};
  CHECK(rows_in(observe(osu_bcast, full)).front() == "bcast 24 1 0.52");
  const std::string rows = "op,ranks,bytes,latency_us\nbcast,2,8,1\nbcast,4,8,2\nbcast,24,8,3\n";
  CHECK(rows_in(observe(rows, full)) == Texts{"bcast 24 8 3"});
  CHECK(rows_in(observe(rows, {{"machine", "xeon-6126"}, {"ranks", "2,all"}})) ==
        Texts{"bcast 2 8 1", "bcast 24 8 3"});
}

TEST_CASE("the ranks of a log may be given for each node") {
  const Options two_nodes{{"nodes", "2"}, {"ppn", "4"}};
  CHECK(rows_in(observe(osu_bcast, two_nodes)).front() == "bcast 8 1 0.52");
  CHECK_THAT(
      refusal_of([&] { observe(imb_table("Bcast", "16") + "8 9 1.00 1.00 1.00", two_nodes); }),
      Contains("16 ranks do not fit on 2 node(s) with 4 each"));
}
