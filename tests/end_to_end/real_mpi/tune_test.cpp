// `tune --mpi`, against a launcher whose times are made up, so that the right rules are known.
#include "support.hpp"

namespace shmsim::test {
namespace {

/// The simulation has finalists for this allreduce at both sizes.
std::optional<Ending> tune_with(std::string_view time_us) {
  return shell_with_mpi(fake_launcher(time_us) + R"(
    "$shmsim" tune --mpi mpicc.openmpi --launcher ./fake --op allreduce --ranks 2 --bytes 4K,64K -o rules >report || exit
    awk '/^    [0-9]/ && $2 != 0 { from = $1; getline; print from, $1 }' rules
    cat report >&2)");
}

TEST_CASE("a rule that wins for real covers one doubling of its size, and its gain is reported") {
  const auto ending = tune_with(R"([ -n "$rules" ] && us=8 || us=10)");
  if (!ending) return;
  CHECK(ending->out == "4096 8192\n65536 131072\n");
  CHECK_THAT(ending->err,
             Catch::Contains("confirmed a rule for 2 of 2 cases. Measured speedup there: 1.25"));
}

TEST_CASE("a rule that loses only at the end of its range covers the lower half") {
  const auto ending = tune_with(R"([ -n "$rules" ] && [ $bytes != 8184 ] && us=8 || us=10
    [ -n "$rules" ] && [ $bytes = 8184 ] && us=11)");
  if (!ending) return;
  CHECK(ending->out == "4096 6144\n65536 131072\n");
}

TEST_CASE("no rule is written where the real library does not confirm it") {
  const std::string loss =
      GENERATE("[ $bytes = 4096 ] && us=9.7",                      // It gains too little.
               "[ $bytes = 4096 ] && [ $barriers = 0 ] && us=11",  // Back to back.
               "[ $bytes = 8184 -o $bytes = 6136 ] && us=11",  // In the upper half of its range.
               "[ $bytes = 4096 ] && exit 1");
  const auto ending = tune_with(fmt::format(R"(us=10; [ -n "$rules" ] && {{ us=8; {}; }})", loss));
  if (!ending) return;
  INFO(loss << '\n' << ending->err);
  CHECK(ending->out == "65536 131072\n");
}

}  // namespace
}  // namespace shmsim::test
