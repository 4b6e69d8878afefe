// Failures to write results. A partial file must never look complete, and no work may be lost.
#include "support/program.hpp"

using namespace shmsim;
using namespace shmsim::test;
using Catch::Contains;

namespace {

/// This sweep writes about 8 KiB of CSV, and a larger journal.
const std::string sweep = R"(
sweep() { "$shmsim" simulate --machine xeon-6126 --ranks 2..6 --bytes 8..1K --format csv "$@"; }
sweep >whole
)";

}  // namespace

TEST_CASE("results that cannot be written are a failure") {
  const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
      {"list ops >/dev/full", "No space left"},
      {"list ops -o /dev/full", "No space left"},
      {"--help >/dev/full", "No space left"},
      {"simulate --machine xeon-6126 --bytes 8,16 >&-", "Bad file descriptor"},
  }));
  const Ending ending = program(arguments);
  CHECK(ending.status == 1);
  CHECK_THAT(ending.err, Contains(cause));
}

TEST_CASE("on a full disk the old file stays, and the sweep resumes once there is room") {
  const auto ending = shell_with_mounts(sweep + R"sh(
    mkdir disk; mount -t tmpfs -o size=12k none disk; echo old >disk/out
    sweep -o disk/out; echo $? $(cat disk/out) $(ls -A disk)
    sweep --shard 1/1 -o disk/part; echo $?
    mount -o remount,size=1m disk; rm disk/part*
    sweep -o disk/out; cmp disk/out whole; ls -A disk)sh");
  if (!ending) return;
  CHECK(ending->out == "1 old out out.journal\n1\nout\n");
  CHECK_THAT(ending->err,
             Contains("cannot write disk/out: No space left") && Contains("resuming with"));
}

TEST_CASE("a limit on the size of files acts like a full disk") {
  const Ending ending = shell(sweep + R"sh(mkdir disk; echo old >disk/out
    (ulimit -f 4; sweep -o disk/out); echo $? $(cat disk/out) $(ls -A disk))sh");
  CHECK(ending.out == "1 old out out.journal\n");
  CHECK_THAT(ending.err, Contains("cannot write disk/out: File too large"));
}

TEST_CASE("a shard that could not keep its journal has failed") {
  const Ending ending = shell(sweep + "(ulimit -f 4; sweep --shard 1/1 >/dev/null); echo $?");
  CHECK(ending.out == "1\n");
  CHECK_THAT(ending.err, Contains("has no journal for --merge"));
}

TEST_CASE("a closed pipe ends the program, but loses neither its page nor its work") {
  need_report();
  const Ending ending = shell(sweep + R"sh(
    mkfifo pipe; exec 8<>pipe 7>pipe 8<&-
    sweep() { env --default-signal=PIPE "$shmsim" simulate --machine xeon-6126 --bytes 8,16 "$@"; }
    sweep --report page >&7; echo $? $(tail -1 page)
    sweep >/dev/null; ls "$XDG_STATE_HOME/shmsim"; stat -c %a "$XDG_STATE_HOME/shmsim")sh");
  CHECK(ending.out == "141 </html>\n700\n");
  CHECK_THAT(ending.err, Contains("resuming with 2 of 2"));
}
