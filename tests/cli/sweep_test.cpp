// Long sweeps: journals, shards and merges.
#include "support/faulty_plugin.hpp"

using namespace shmsim;
using namespace shmsim::test;
using Catch::Contains;

namespace {

/// `sweep` has 12 cases. `part` leaves all their results in `out.journal`.
const std::string small_sweep = R"(
sweep() { "$shmsim" simulate --machine "${machine-xeon-6126}" --ranks 2..4 --bytes 8..64 "$@"; }
part() { sweep --shard 1/1 -o out "$@" 2>/dev/null; }
)";

void check_output(const Ending& ending, const std::string& expected) {
  INFO(ending.err);
  CHECK(ending.out == expected);
}

}  // namespace

TEST_CASE("a simulation that a signal stops writes no results, and resumes where it was") {
  const Ending ending = shell(faulty_plugin + R"sh(
    "$shmsim" simulate $faulty >whole
    for signal in INT TERM KILL; do
      for output in '-o out' ''; do
        echo old >out; rm -f stalled
        STALL=16 start simulate $faulty $output >printed
        await '[ -e stalled ]'; kill -$signal $!; wait $!
        printf '%s ' $? $(cat out printed); rm calls
        "$shmsim" simulate $faulty $output >printed; [ "$output" ] || mv printed out
        cmp out whole && echo $(cat calls) $(find . -name '*.journal')
      done
    done)sh");
  check_output(
      ending,
      "130 old 16 8\n130 old 16 8\n143 old 16 8\n143 old 16 8\n137 old 16 8\n137 old 16 8\n");
  CHECK_THAT(ending.err,
             Contains("the finished cases are in out.journal; the same command resumes") &&
                 Contains("resuming with 6 of 8 cases from out.journal"));
}

TEST_CASE("a native sweep resumes with the times that it had measured") {
  const Ending ending = shell(faulty_plugin + R"sh(
    for signal in INT TERM KILL; do
      rm -f stalled
      STALL=64 start run $faulty -o out
      await '[ -e stalled ]'; kill -$signal $!; wait $!; printf '%s ' $?
      "$shmsim" run $faulty --merge out.journal | grep ,yes, >before; rm calls
      "$shmsim" run $faulty -o out
      kept=$(grep -cFxf before out)
      [ $kept -gt 0 ] && echo $((kept + $(sort -u calls | wc -l)))
    done)sh");
  check_output(ending, "130 8\n143 8\n137 8\n");
}

TEST_CASE("a case that crashes loses no other, and is all that the next attempt runs") {
  const Ending ending = shell(faulty_plugin + R"sh(
    for command in simulate run; do
      CRASH=64 "$shmsim" $command $faulty -o out; echo $? $(grep -c failed out) $(wc -l <out); rm calls
      "$shmsim" $command $faulty -o out; echo $? $(sort -u calls) $(ls out*)
    done
    CRASH=64 "$shmsim" simulate $faulty -o out; rm calls; echo '// Mended.' >>faulty.cpp
    "$shmsim" simulate $faulty -o out; wc -l <calls)sh");
  check_output(ending, "1 1 9\n0 64 out\n1 1 9\n0 64 out\n8\n");
  CHECK_THAT(ending.err, Contains("a plugin has probably crashed") &&
                             Contains("retries only what failed") && Contains("are not used"));
}

TEST_CASE("no result is resumed once anything that went into it has changed") {
  need_simgrid();
  const auto [options, change] = GENERATE(table<std::string, std::string>({
      {"", "sed -i s/50/60/ node.toml"},
      {"--library mine.toml", "sed -i s/4K/8K/ mine.toml"},
      {"--placement file:ranks", "sed -i s/slot=3/slot=7/ ranks"},
      {"--nodes 2 --placement node --network net.xml", "echo >>net.xml"},
      {"$more", "more=--verify"},
      {"$more", "more='--set cma=off'"},
      {"$more", "more='--iterations 5'"},
      {"", R"(cp "$shmsim" other; shmsim=./other; printf 0000 |
              dd of=other bs=1 conv=notrunc seek=$((0x$(objdump -h other | awk '/build-id/ {print $6}') + 16)))"},
  }));
  CAPTURE(change);
  const Ending ending = shell(small_sweep + fmt::format(R"sh(machine=node.toml
    printf '[topology]\nsynthetic = "core:8 pu:1"\n[estimated]\nline_l3_ns = 50\n' >node.toml
    printf 'version = 1\ninclude = "shmsim"\n[settings]\neager_limit = "4K"\n' >mine.toml
    for rank in 0 1 2 3; do echo "rank $rank=a slot=$rank"; done >ranks
    cp "$examples/fat-tree-64.xml" net.xml
    part {0}; sweep {0} --merge out >/dev/null; echo $?
    {1}
    sweep {0} --merge out; echo $?
    sweep {0} -o out; echo $?)sh",
                                                        options, change));
  check_output(ending, "0\n2\n0\n");
  CHECK_THAT(ending.err, Contains("none of the 12 results") &&
                             Contains("12 results in out.journal are not used") &&
                             !Contains("resuming"));
}

TEST_CASE("a journal that is cut off anywhere gives the whole result") {
  const Ending ending = shell(small_sweep + R"sh(
    sweep >whole; part; mv out.journal full
    for bytes in 0 1 39 40 41 42 100 1000 -2 -1; do
      head -c $bytes full >out.journal; part
      sweep --merge out | cmp - whole || echo "cut at $bytes"
    done
    { head -c -30 full; head -c 4096 /dev/zero; } >out.journal
    sweep -o out; cmp out whole)sh");
  check_output(ending, "");
  CHECK_THAT(ending.err, Contains("resuming with 11 of 12"));
}

TEST_CASE("a sweep that is told not to resume measures every case again") {
  const Ending ending = shell(small_sweep + R"sh(
    forge() { part; sed -i 's/"latency_us":[^,]*/"latency_us":777/' out.journal; }
    forge; sweep -o out; grep -c 777 out
    forge; sweep -o out --resume off; grep -c 777 out)sh");
  check_output(ending, "12\n0\n");
}

TEST_CASE("a file that is not a journal of this version is neither used nor touched") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"My notes", "out.journal is not the journal of a sweep"},
      {R"({"format":"shmsim journal","version":12})", "another version"},
  }));
  const Ending ending = shell(
      small_sweep + fmt::format("echo '{}' >out.journal; sweep -o out; echo $?; cat out*", text));
  check_output(ending, "2\n" + text + '\n');
  CHECK_THAT(ending.err, Contains(message));
}

TEST_CASE("two sweeps at once do not share a journal") {
  const Ending ending = shell(faulty_plugin + R"sh(
    for output in '-o out' ''; do
      rm -f stalled; STALL=16 start simulate $faulty $output; await '[ -e stalled ]'; : >calls
      "$shmsim" simulate $faulty $output >/dev/null; echo $? $(wc -l <calls)
      kill $!; wait
    done)sh");
  check_output(ending, "2 0\n0 8\n");
  CHECK_THAT(ending.err, Contains("another shmsim is writing out"));
}

TEST_CASE("a sweep that has nowhere for its journal says so, and goes on") {
  const Ending ending =
      shell(small_sweep + "unset HOME XDG_STATE_HOME; sweep --format csv | wc -l");
  check_output(ending, "13\n");
  CHECK_THAT(ending.err, Contains("without a journal: neither HOME nor XDG_STATE_HOME is set"));
}

TEST_CASE("the shards together equal the whole") {
  const int shards = GENERATE(1, 5, 13);  // 13 shards are more than there are cases.
  const Ending ending = shell(small_sweep + fmt::format(R"sh(
    for k in $(seq {0}); do sweep --shard $k/{0} --format csv -o part-$k.csv || echo failed; done
    sweep --format csv | tail -n +2 | sort >rows
    tail -qn +2 part-*.csv | sort | cmp - rows
    for format in table csv json; do
      sweep --format $format >whole; sweep --merge part-*.csv --format $format | cmp - whole
    done
    sweep --shard {0}/{0} | head -1 | cut -d, -f1)sh",
                                                        shards));
  check_output(ending, fmt::format("Shard {0}/{0}\n", shards));
}

TEST_CASE("a merge that lacks shards fails, and names them") {
  const Ending ending = shell(small_sweep + R"sh(
    for k in 1 3 4; do sweep --shard $k/4 -o part-$k; done; sed -i '$d' part-4.journal
    sweep --merge part-* --format csv >merged; echo $? $(wc -l <merged) $(grep -c 'in none of' merged))sh");
  check_output(ending, "1 13 4\n");
  CHECK_THAT(ending.err, Contains("of 4 shards, these are incomplete: 2,4\n"));
}

TEST_CASE("native shards merge into the order of the whole, unless the host differs") {
  const Ending ending = shell(R"sh(
    run() { "$shmsim" run --ranks 1 --bytes 8..64 --iterations 2 --format csv "$@"; }
    run --shard 1/2 -o a; run --shard 2/2 -o b
    run --merge b a >merged; cut -d, -f9 merged | xargs; grep -cFxf a merged
    HWLOC_SYNTHETIC='pack:3 core:1 pu:1' run --merge a b; echo $?)sh");
  check_output(ending, "bytes 8 16 32 64\n3\n2\n");
  CHECK_THAT(ending.err, Contains("the kind of host differs"));
}

// If cases were assigned round-robin, one shard would get every case of the largest size.
TEST_CASE("each shard gets its share of the costly cases") {
  const Ending ending = shell(R"sh(for k in 1 2 3 4; do
      "$shmsim" simulate --machine xeon-6126 --op bcast --ranks 8 --root 0..7 --bytes 8,16,32,256K \
        --iterations 2 --format csv --shard $k/4 | grep -c ,262144,
    done)sh");
  check_output(ending, "2\n2\n2\n2\n");
}
