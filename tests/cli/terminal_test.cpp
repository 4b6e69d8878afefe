// What a long command shows on a terminal.
#include "support/program.hpp"

using namespace shmsim::test;
using Catch::Contains;

namespace {

/// Runs the program on a terminal until that shows `awaited`, and then stops it. Returns the
/// screen.
std::string screen_until(const std::string& awaited, const std::string& arguments) {
  const Ending ending = shell(fmt::format(R"sh(
printf 'op,bytes,latency_us\npingpong,8,1\n' >rows.csv
SHELL=sh script -qc "echo \$\$ >pid; exec '$shmsim' {}" /dev/null >screen &
await 'grep -q "{}" screen'
kill "$(cat pid)"; wait; cat screen)sh",
                                          arguments, awaited));
  INFO(ending.out << ending.err);
  REQUIRE(ending.status == 0);
  return ending.out;
}

}  // namespace

TEST_CASE("the progress bar appears before a command's first case ends") {
  const std::string command = GENERATE(as<std::string>(), "simulate --bytes 8", "place --bytes 8",
                                       "calibrate --from rows.csv --rounds 0");
  CAPTURE(command);
  CHECK_THAT(screen_until("cases, ",
                          command + " --machine xeon-6126 --op pingpong --iterations 100000000"),
             Contains("] 0 of 1 cases, "));
}

TEST_CASE("the advice to resume does not share a line with the progress bar") {
  const std::string screen = screen_until(
      "1 of 2 cases", "simulate --machine xeon-6126 --bytes 8 --iterations 1,100000000 --jobs 2");
  CHECK_THAT(screen, Contains("\nshmsim: the finished cases are in"));
}
