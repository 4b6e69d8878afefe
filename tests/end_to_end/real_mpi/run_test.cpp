// `run --mpi`, and how `--mpi` fails.
#include "support.hpp"

namespace shmsim::test {
namespace {

TEST_CASE("the driver compiles without a warning") {
  const auto ending = shell_with_mpi(
      "for mpi in openmpi mpich; do mpicc.$mpi -std=c99 -Wall -Wextra -Wpedantic -Wshadow -Werror "
      "-fsyntax-only '" SHMSIM_SOURCE_DIR "/tools/mpi/driver.c' || exit; done");
  if (!ending) return;
  INFO(ending->err);
  CHECK(ending->status == 0);
}

TEST_CASE("a real library gives the rows of a simulation, for every operation that it can run") {
  const auto [wrapper, profile] =
      GENERATE(std::pair("mpicc.openmpi", "openmpi-4.1"), std::pair("mpicc.mpich", "mpich-4-ucx"));
  const auto ending = shell_with_mpi(fmt::format(R"(
    export OMPI_MCA_osc=^rdma # In Open MPI 4.1 it crashes in a compare-and-swap of 8 bytes.
    cases="--op pingpong,bandwidth,message_rate,barrier,bcast,reduce,allreduce,gather,scatter,allgather
           --op alltoall,reduce_scatter,scan,reduce_scatter_block,exscan,comm_split,comm_dup,put,get
           --op bibandwidth,multi_bandwidth,multi_pingpong,gatherv,scatterv,allgatherv,alltoallv
           --op neighbor_alltoall,neighbor_allgather,ineighbor_alltoall,ineighbor_allgather,ibarrier,ibcast
           --op ireduce,iallreduce,igather,iscatter,iallgather,ialltoall,ireduce_scatter,iscan,iexscan
           --op ireduce_scatter_block,igatherv,iscatterv,iallgatherv,ialltoallv --set blocks=skewed
           --op get_accumulate,compare_and_swap,put_bandwidth,get_bandwidth
           --op accumulate,fetch_and_op --bytes 12,40000 --buffers reused,rewritten --iterations 3 --format json"
    "$shmsim" run --mpi {} $cases >real && "$shmsim" simulate --machine xeon-6126 --library {} $cases >simulated &&
    echo "[$(cat real),$(cat simulated)]")",
                                                 wrapper, profile));
  if (!ending) return;
  INFO(ending->err);
  REQUIRE(ending->status == 0);
  const nlohmann::json both = nlohmann::json::parse(ending->out);
  REQUIRE(both[0].size() == both[1].size());
  for (std::size_t row = 0; row < both[0].size(); ++row) {
    const nlohmann::json& real = both[0][row];
    INFO(real);
    for (const char* column :
         {"library", "op", "bytes", "buffers", "ran", "protocol", "iterations"}) {
      CHECK(real[column] == both[1][row][column]);
    }
    CHECK(real["backend"] == "mpi");
    CHECK(real["latency_us"] > 0);
  }
}

TEST_CASE("windows, cold buffers, another root and more ranks than cores run in a real library") {
  const auto ending = shell_with_mpi(R"(
    run() { "$shmsim" run --mpi mpicc.openmpi --bytes 64 --iterations 2 --format csv "$@" | tail -n +2; }
    run --op put --set sync=flush,lock,fence,pscw --set window=allocate,create | grep -c ,mpi,
    run --op gather --buffers cold --root 1 | grep -c ,mpi,
    run --op reduce_scatter --ranks $(($(nproc) + 1)) | grep -c oversubscribed)");
  if (!ending) return;
  INFO(ending->err);
  CHECK(ending->out == "8\n1\n1\n");
}

TEST_CASE("a real library's ranks compute during a non-blocking call, and arrive late") {
  const auto ending = shell_with_mpi(R"(
    run() { "$shmsim" run --mpi mpicc.openmpi --bytes 64 --format json "$@"; }
    echo "[$(run --op iallreduce --set compute_ns=200000 --set test_calls=2 --iterations 5),"
    echo "$(run --op allreduce --set skew_ns=600000 --iterations 100)]")");
  if (!ending) return;
  INFO(ending->err);
  const nlohmann::json both = nlohmann::json::parse(ending->out);
  const nlohmann::json& overlapped = both[0][0];
  CHECK(overlapped["pure_us"] > 0);
  CHECK(overlapped["compute_us"] >= 200);
  CHECK(overlapped["latency_us"] > overlapped["compute_us"]);
  CHECK(both[1][0]["latency_us"] > 50);  // One of two ranks waits for a sixth of the skew.
}

TEST_CASE("a forced algorithm and a setting reach the library as its own variables") {
  const auto ending = shell_with_mpi(here_document("spy", R"(#!/bin/sh
env | grep -e coll_tuned -e eager_limit | sort >>seen
exec mpiexec.openmpi "$@"
)") + R"(chmod +x spy
    "$shmsim" run --mpi mpicc.openmpi --launcher ./spy --op bcast --algorithm pipeline:segsize=1K \
      --set eager_limit=8000 --bytes 4K --iterations 2 >/dev/null && sort -u seen)");
  if (!ending) return;
  INFO(ending->err);
  CHECK_THAT(ending->out,
             Catch::Contains("OMPI_MCA_btl_vader_eager_limit=8056\n") &&
                 Catch::Contains("OMPI_MCA_coll_tuned_bcast_algorithm=pipeline\n") &&
                 Catch::Contains("OMPI_MCA_coll_tuned_bcast_algorithm_segmentsize=1024\n") &&
                 Catch::Contains("OMPI_MCA_coll_tuned_use_dynamic_rules=1\n"));
}

TEST_CASE("shmsim's own library is timed by preloading it") {
  const auto ending = shell_with_mpi(
      here_document("spy", "#!/bin/sh\nSHMSIM_SUMMARY=1 mpiexec.mpich \"$@\" 2>>summary\n") +
      R"(chmod +x spy
    "$shmsim" run --mpi mpicc.mpich --launcher ./spy --library shmsim --bytes 8 --iterations 2 && cat summary)");
  if (!ending) return;
  INFO(ending->err);
  CHECK_THAT(ending->out, Catch::Contains("library shmsim") &&
                              Catch::Matches(R"([\s\S]*\n[^\n]*allreduce +[1-9][\s\S]*)"));
}

TEST_CASE("a wrong --mpi or a case that the library cannot run is refused with the reason") {
  const auto [arguments, status, reason] = GENERATE(table<std::string, int, std::string>({
      {"--mpi no-such-mpicc", 2, "there is no program 'no-such-mpicc'"},
      {"--mpi mpiexec.mpich", 2, "is a launcher"},
      {"--mpi mpicxx.mpich", 2, "is not for C"},
      {"--mpi mpif90.openmpi", 2, "is not for C"},
      {"--mpi /bin/true", 2, "does not compile a C program that includes mpi.h"},
      {"--launcher srun", 2, "--launcher needs --mpi"},
      {"--mpi mpicc.mpich --library openmpi-4.1", 2, "has the profile mpich-4-ucx"},
      {"--mpi mpicc.mpich --algorithm shm_tree", 2, "no variable makes mpich-4-ucx run shm_tree"},
      {"--mpi mpicc.mpich --set queue=lamport", 2, "has no variable for queue=lamport"},
      {"--mpi mpicc.mpich --op gups", 2, "--mpi cannot time gups"},
      {"--mpi mpicc.mpich --launcher mpiexec.openmpi", 1, "is it another library's launcher?"},
      {"--mpi mpicc.openmpi --launcher 'mpiexec.openmpi --no-such-option'", 1,
       "--no-such-option\""},
  }));
  const auto ending = shell_with_mpi("\"$shmsim\" run " + arguments);
  if (!ending) return;
  CHECK(ending->status == status);
  CHECK_THAT(ending->err, Catch::Contains(reason));
}

TEST_CASE("a case that crashes the job fails alone, with the job's words") {
  const auto ending = shell_with_mpi(
      fake_launcher("[ $bytes = 16 ] && { echo it crashed; exit 3; }; us=$bytes") +
      R"("$shmsim" run --mpi mpicc.openmpi --launcher ./fake --bytes 8,16,32 --format csv >rows
         echo $?; cut -s -d, -f9,10 rows | grep .)");
  if (!ending) return;
  CHECK(ending->out == "1\nbytes,latency_us\n8,8\n16,\n32,32\n");
  CHECK_THAT(ending->err, Catch::Contains("ended with status 3") && Catch::Contains("it crashed"));
}

TEST_CASE("a file that the real library would misread is simulated with a note, and not run") {
  const auto ending = shell_with_mpi(R"(set +e
    printf 'btl_vader_eager_limit = 8192\r\n' >dos.conf
    printf '\357\273\277{"collective=bcast": {"algorithm=MPIR_Bcast_intra_binomial": {}}}' >marked.json
    try() {
      "$shmsim" simulate --library $2 --set $3 --ranks 2 --bytes 8 2>&1 | grep -c "note: .*; save it"
      "$shmsim" run --mpi $1 --set $3 --bytes 8; echo $?
    }
    try mpicc.openmpi openmpi-4.1 mca_base_param_files=dos.conf
    try mpicc.mpich mpich-4-ucx MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE=marked.json)");
  if (!ending) return;
  INFO(ending->err);
  CHECK(ending->out == "1\n2\n1\n2\n");
}

TEST_CASE("no rank outlives shmsim") {
  const std::string wrapper = GENERATE("mpicc.openmpi", "mpicc.mpich");
  const auto ending = shell_with_mpi(fmt::format(R"sh(
    ranks() {{ grep -ls "^$PWD/.cache.*iterations=99999999" /proc/[0-9]*/cmdline -a | wc -l; }}
    start run --mpi {} --bytes 1M --iterations 99999999
    await '[ $(ranks) = 2 ]'
    kill -9 $!
    await '[ $(ranks) = 0 ]'
    echo gone)sh",
                                                 wrapper));
  if (!ending) return;
  CHECK(ending->out == "gone\n");
}

}  // namespace
}  // namespace shmsim::test
