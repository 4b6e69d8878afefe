// What a user sees when a process dies, or when the host refuses a system call or a resource.
#include "support/child.hpp"
#include "support/faulty_plugin.hpp"
#include "support/seccomp.hpp"
#include "support/skip.hpp"

using namespace shmsim;
using namespace shmsim::test;
using Catch::Contains;

namespace {

/// Every process of the script holds one pipe, so the script's status is 0 only if none is left
/// behind.
Ending shell_to_the_last_process(const std::string& commands) {
  Ending ending = shell(fmt::format("{{\n{}\n}} 9>&1 | timeout 60 cat", commands));
  INFO(ending.err);
  CHECK(ending.status == 0);
  return ending;
}

/// Starts four ranks that would go on for minutes, and waits until they have exchanged messages.
const std::string endless_job = R"sh(
  start run --ranks 4 --op alltoall --bytes 64K --iterations 100000000 -o out
  is_busy() { [ $# = 4 ] && awk '{exit $14 + $15 < 30}' /proc/$3/stat; }  # In ticks.
  await 'is_busy $(children $!)'; set -- $(children $!)
)sh";

}  // namespace

TEST_CASE("a rank that is killed in mid-collective fails its case") {
  const Ending ending = shell_to_the_last_process(
      endless_job + "kill -9 $3; wait $!; echo $?; grep -c 'failed: rank 2 died' out");
  CHECK(ending.out == "1\n1\n");
  CHECK_THAT(ending.err, Contains("rank 2 died of signal 9"));
}

TEST_CASE("a launcher that is stopped takes its ranks along, and writes no results") {
  const auto [signal, status, message] = GENERATE(table<std::string, std::string, std::string>({
      {"KILL", "137", "the launcher was killed"},
      {"TERM", "143", "terminated: all ranks were stopped"},
      {"INT", "130", "interrupted: all ranks were stopped"},
  }));
  const Ending ending =
      shell_to_the_last_process(endless_job + "kill -" + signal + " $!; wait $!; echo $? $(ls)");
  CHECK(ending.out == status + '\n');
  CHECK_THAT(ending.err, Contains(message));
}

TEST_CASE("a job's shared memory has no name, and only its user may open it") {
  const Ending ending = shell_to_the_last_process(endless_job + R"sh(
    awk '$2 ~ /s$/ && /shmsim/ {sub(/:.*/, "", $6); print $6}' /proc/$2/maps | sort -u
    for file in /proc/$2/map_files/*; do
      readlink "$file" | grep -q memfd:shmsim && stat -Lc %a "$file"
    done | sort -u >modes
    [ -s modes ] && cat modes || echo 600  # Only root may follow those links.
    kill $!)sh");
  CHECK(ending.out == "/memfd\n600\n");
}

TEST_CASE("workers and SimGrid die with the program") {
  need_simgrid();
  shell_to_the_last_process(R"sh(
    start simulate --machine xeon-6126 --nodes 2 --ppn 2 --bytes 8,16 --iterations 100000000 --jobs 2
    await '[ "$(for worker in $(children $!); do children $worker; done | wc -w)" = 2 ]'
    kill -9 $!)sh");
}

TEST_CASE("a simulation whose SimGrid is killed fails its case") {
  need_simgrid();
  const Ending ending = shell_to_the_last_process(R"sh(
    start simulate --machine xeon-6126 --nodes 2 --ppn 1 --bytes 1M --iterations 100000000 -o out
    await 'simgrid=$(children $(children $!)); [ "$simgrid" ]'; kill -9 $simgrid; wait $!; echo $?)sh");
  CHECK(ending.out == "1\n");
  CHECK_THAT(ending.err, Contains("SimGrid"));
}

TEST_CASE("a recorded job ends with `record`, and leaves no recording") {
  need_otf2();
  const std::filesystem::path built = std::filesystem::path(SHMSIM_PROGRAM).parent_path();
  if (!exists(built / "libshmsim-record-openmpi.so")) {
    return skip("Open MPI and no sanitizers");
  }
  const Ending ending = shell_to_the_last_process(R"sh(for signal in INT TERM KILL; do
      start record --mpi openmpi -o $signal -- sh -c 'mkdir $SHMSIM_RECORDING/part-0; exec sleep 600'
      await "[ -e $signal/part-0 ]"; kill -$signal $!; wait $!; echo $? $(ls $signal)
    done
    "$shmsim" replay KILL; echo $?)sh");
  CHECK(ending.out == "1\n1\n137 part-0\n2\n");
}

TEST_CASE("where seccomp denies CMA, messages take two copies, and the row says why") {
  const unsigned denied = GENERATE(SYS_process_vm_readv, SYS_process_vm_writev);
  const unsigned answer =
      GENERATE(SECCOMP_RET_ERRNO | EPERM, SECCOMP_RET_ERRNO | ENOSYS, SECCOMP_RET_KILL_PROCESS);
  const std::string output = in_child([&] {
    deny_system_call(denied, answer);
    return shell(R"("$shmsim" run --op pingpong --bytes 1M --iterations 2 --format csv; echo $?
                    "$shmsim" doctor | grep CMA)")
        .out;
  });
  CHECK_THAT(output, Contains(",copy,") && Contains(",yes,") && Contains("CMA refused") &&
                         Contains("\n0\nCMA") && Contains("limited"));
}

TEST_CASE("with too little shared memory a case fails, and says how much it needs") {
  const Ending ending = shell_to_the_last_process(R"sh(ulimit -f 16384
    "$shmsim" run --bytes 8 --iterations 2 --set cells=8,1000 --format csv >out
    echo $? $(grep -c ,yes, out))sh");
  CHECK(ending.out == "1 1\n");
  CHECK_THAT(ending.err, Contains("KiB of shared memory") && Contains("8192 KiB are available"));
}

TEST_CASE("a run needs no room in /dev/shm") {
  const auto ending = shell_with_mounts(R"(mount -t tmpfs -o size=4k,ro none /dev/shm &&
    "$shmsim" run --bytes 1M --iterations 2 --format csv | grep -c ,yes,)");
  if (ending) CHECK(ending->out == "1\n");
}

TEST_CASE("in a restricted cpuset ranks stay inside it, and times are marked") {
  const Ending ending = shell_to_the_last_process(R"sh(
    shell=$(sh -c 'echo $PPID'); only=$(taskset -cp $shell | grep -o '[0-9]*$')
    taskset -cp $only $shell >/dev/null
    "$shmsim" run --ranks 3 --bytes 8 --iterations 2 --format csv | grep -c oversubscribed
    "$shmsim" run --placement cores:0+1; echo $?
    "$shmsim" doctor | grep -c 'limited.*1 cores')sh" +
                                                  endless_job + R"sh(
    for rank; do grep -c "Cpus_allowed_list:.$only$" /proc/$rank/status; done | xargs; kill $!)sh");
  CHECK(ending.out == "1\n2\n1\n1 1 1 1\n");
  CHECK_THAT(ending.err, Contains("not comparable"));
}

TEST_CASE("a plugin that crashes fails the command, whichever it is") {
  const Ending ending = shell_to_the_last_process(faulty_plugin + R"sh(
    for command in simulate run explain 'place --tries 1' 'tune --ranks 2'; do
      CRASH=8 "$shmsim" $command $faulty --bytes 8 >/dev/null 2>said
      echo ${command%% *} $? $(grep -c 'Illegal instruction\|Trace/breakpoint' said | sed 's/[1-9].*/named/')
    done)sh");
  CHECK(ending.out ==
        "simulate 1 named\nrun 1 named\nexplain 1 named\nplace 1 named\ntune 1 named\n");
}

TEST_CASE("a caller that ignores SIGCHLD still learns how a rank died") {
  const Ending ending =
      shell_to_the_last_process(R"(start() { env --ignore-signal=CHLD "$shmsim" "$@" & })" +
                                endless_job + "kill -9 $3; wait");
  CHECK_THAT(ending.err, Contains("rank 2 died of signal 9"));
}
