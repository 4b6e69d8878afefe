// Files that users stored with release 0.1.0, which name parameters as that release did.
#include "support/program.hpp"

using namespace shmsim;
using namespace shmsim::test;
using Catch::Contains;

TEST_CASE("a scenario and a command line may use a parameter's former name") {
  const std::string pingpong =
      "simulate --machine xeon-6126 --op pingpong --placement socket --bytes 8 --format csv ";
  const Ending stored =
      shell(here_document("old.toml", "version = 1\n[set]\nline_node_ns = [300, 600]\n") +
            "\"$shmsim\" " + pingpong + "old.toml");
  INFO(stored.err);
  CHECK(stored.status == 0);
  CHECK(stored.out == program(pingpong + "--set line_cross_socket_ns=300,600").out);

  CHECK(stored.out == program(pingpong + "--set line_node_ns=300,600").out);

  const Ending retired = program(pingpong + "--set line_pair_share=0.5");
  CHECK(retired.status == 0);
  CHECK_THAT(retired.err, Contains("line_pair_share = 0.5 is not used"));
}

TEST_CASE("stored results keep their settings") {
  const auto rows =
      rows_of("validate --against " SHMSIM_SOURCE_DIR "/tests/models/version-1/results.csv");
  REQUIRE(rows.size() == 4);
  CHECK(rows[0].at("settings") == "line_cross_socket_ns=300;line_pair_share=0.5");
}

TEST_CASE("a command says what it could not use of an old machine file") {
  const std::string command = GENERATE("list parameters", "simulate --op barrier --format csv");
  const Ending ending =
      program(command + " --machine " SHMSIM_SOURCE_DIR "/tests/models/version-1/machine.toml");
  CHECK(ending.status == 0);
  CHECK_THAT(ending.err, Contains("its errors were recorded with an older model"));
}
