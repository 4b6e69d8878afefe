#include <random>

#include "support/catch.hpp"
#include "support/options.hpp"
#include "support/refusal.hpp"

using namespace shmsim;
using namespace shmsim::test;
using Catch::Contains;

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
      "# op, ranks, bytes, Latency [µs]\nbcast,4,8,+.5\n# warm\nbcast,4,2048,1\u00A0234.5\n",
      "op,ranks,bytes,latency_us\nbcast,4,8,0.5\n\uFEFF\"op\",ranks,bytes,latency_us\nbcast,4,2K,"
      "1234.5",
      "op,ranks,bytes,latency_us,measured_us\nbcast,4,8,9,0.5\nbcast,4,2048,9,1234.5\n");
  CAPTURE(text);
  CHECK(rows_in(observe(text)) == Texts{"bcast 4 8 0.5", "bcast 4 2048 1234.5"});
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
      {"op,bytes,latency_us\n\"bcast,8,1\nbcast,16,2,\"cold\"\n", ":2: a quotation mark is never"},
      {"op,bytes,latency_us\nbcast,8,1e300\n", ":2: the time is 1e+300 microseconds, but"},
      {"op,bytes,latency_us\nbcast,8,1e-300\n", ":2: the time is 1e-300 microseconds, but"},
      {"op\tbytes\tlatency_us\nbcast\t4.000\t1\n", ":2: bytes: '4.000' may have decimals or a"},
      {"op,rank,bytes,latency_us\nbcast,8,8,1\n",
       ":1: unknown column 'rank'; did you mean 'ranks'?"},
      {"op,algortihm,bytes,latency_us\n", "did you mean 'algorithm'?"},
      {"latency_us,op,bytes\n#DIV/0!,bcast,8\n", ":2: the time: '#DIV/0!' is not a finite number"},
      {"bytes,latency_us\n8,1\n", ":2: the operation is missing; give --op"},
      {"op,bytes,latency_us\n" + std::string(20'000, ','), ":2: the row has over 16384 cells"},
      {"op,bytes,time\nbcast,8,1\nbcast,16,2\n", "is not CSV with a latency_us column"},
      {"op,bytes,latency_us\n", "no row to use"},
      {"op,bytes,time\nbcast,8,1\n", "is not CSV with a latency_us column"},
  }));
  CHECK_THAT(refusal_of([text = rows] { observe(text, {{"ranks", "4"}}); }), Contains(message));
}

TEST_CASE("rows that cannot be scored are counted") {
  const Observations seen = observe(
      "op,nodes,bytes,latency_us,notes\nbcast,1,8,1\nbcast,2,8,3\nbcast,1,8,\n"
      "bcast,1,8,7,oversubscribed: ranks shared hardware threads\n",
      {{"ranks", "2"}});
  CHECK(rows_in(seen) == Texts{"bcast 2 8 1", "bcast 2 8 3"});
  CHECK(seen.rows.back().asked.nodes == 2);
  CHECK(seen.notes ==
        Texts{"left out 1 row with more ranks than cores", "left out 1 row without a time"});
}

TEST_CASE("a column that we do not know is named, and the ranks are never guessed") {
  const std::string text = "op,procs,bytes,latency_us\nbcast,16,8,1\n";
  CHECK_THAT(refusal_of([&] { observe(text); }), Contains(":2: the file does not say how many"));
  CHECK(observe(text, {{"ranks", "16"}}).notes == Texts{"ignored the column procs"});
}

TEST_CASE("rows past the limit are refused at the first of them") {
  std::string text = "bytes,latency_us\n";
  for (std::size_t row = 0; row <= max_cases; ++row) text += "8,1\n";
  CHECK_THAT(refusal_of([&] { imported_from(text + "8,slow\n"); }),
             Contains(":250002: the rows are past the limit of 250000"));
}

TEST_CASE("any text that we write in a cell is read back") {
  std::mt19937 random(1);
  const Texts pieces{"a", "=", "\"", ",", ";", "\t", "|", "\n", "-", "@", "µ", " b"};
  for (int trial = 0; trial < 300; ++trial) {
    std::string name = "=";
    for (auto count = random() % 6; count > 0; --count) name += pieces[random() % pieces.size()];
    name += 'z';
    const Grid grid{{"machine", "latency_us"}, {{name, 0.5}}};
    CAPTURE(name);
    REQUIRE(imported_from(format_grid(grid, Format::csv)).rows.at(0).values.at("machine") == name);
  }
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
  REQUIRE(rows_in(seen) == Texts{"bcast 4 1024 1"});
  CHECK(seen.rows[0].asked.placement.text == "socket");
  CHECK(seen.rows[0].asked.settings_text() == "cells=8;cma=on");
  CHECK(refusal_of([&] { observe(text, {{"ranks", "5"}}); }) ==
        "--ranks selects no row. Choices: 4, 8");

  const TemporaryDirectory directory;
  const std::string file =
      directory.write("mine.toml", "name = 'epyc-7h12'\n[topology]\nsynthetic = 'core:4 pu:1'\n");
  const Observations replaced = observe(text, {{"machine", file}});
  REQUIRE(rows_in(replaced) == Texts{"bcast 4 1024 3"});
  CHECK(replaced.rows[0].asked.machine.text == file);
}

TEST_CASE("a damaged file is read or refused, and nothing else") {
  std::mt19937 random(1);
  int refused = 0;
  constexpr int trials = 600;
  const Texts samples{
      "# OSU MPI Broadcast Latency Test v7.5\n# Size  Avg Latency(us)\n1  0.52\n64  1.25\n",
      "op;bytes;latency_us\n\"bcast\";8;0,5\n", ",,\n40,,\n41,42,\n",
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
  const std::string text =
      GENERATE(",,\n40.5,,\n110,120,\n", "CPU: some\n\n;;\n40,5;;\n110;120;\n",
               "0,40.5,110\n40.5,0,120\n110,120,0\n", ",0,1,2\n0,,,\n1,40.5,,\n2,110,120,\n",
               ",40.5,110\n40.5,,120\n110,120,\n", "# ns\n,40.5\n,110,120\n", "40.5\n110 120\n");
  const ImportedResults imported = imported_from(text);
  REQUIRE(imported.matrices.size() == 1);
  CHECK(imported.matrices[0].ns == std::vector<std::vector<double>>{{}, {40.5}, {110, 120}});
  CHECK_THAT(refusal_of([] { imported_from(",,,\n40,,,\n41,42,43,\n"); }),
             Contains(":3: in a core-to-core matrix this row has 2 latencies, not 3"));
  CHECK_THAT(refusal_of([] { imported_from("4e-8\n5e-8,6e-8\n"); }),
             Contains(":1: '4e-8' is not a latency in nanoseconds"));
}
