#include "mpi_job.hpp"

namespace shmsim::test {
namespace {

using Catch::Contains;

const std::string preloaded = R"(env SHMSIM_SUMMARY=1 LD_PRELOAD="$collectives")";

/// Runs one of the jobs of unusual_jobs.cpp on two ranks, and returns its standard error.
std::optional<std::string> errors_of_job(const std::string& mpi, std::string_view job,
                                         std::string_view before = "") {
  const auto ending = mpi_shell(
      mpi, fmt::format("{}\n$mpirun -np 2 {} \"$unusual_jobs\" {}", before, preloaded, job));
  if (!ending) return std::nullopt;
  INFO(job << ": " << ending->out << ending->err);
  CHECK(ending->status == 0);
  return ending->err;
}

/// A line of the summary.
auto counts(std::string_view collective, int handled, int passed_on) {
  return Contains(fmt::format("\n{:20} {:12} {:12}\n", collective, handled, passed_on));
}

TEMPLATE_TEST_CASE("random legal calls are right under the preloaded library", "", OpenMpi, Mpich) {
  // MPICH never yields its core, so it gets no more ranks than a small host has cores.
  const bool yields = std::is_same_v<TestType, OpenMpi>;
  for (const int ranks : yields ? std::vector{2, 3, 9, 16} : std::vector{2}) {
    const auto ending =
        mpi_shell(TestType::name,
                  fmt::format(R"($mpirun -np {0} {1} "$random_calls" {0} {2} --start-from {3})",
                              ranks, preloaded, 2000 / ranks, ranks % 2 == 0 ? "mpi_f08" : "c"));
    if (!ending) return;
    INFO(ending->out << ending->err);
    CHECK(ending->status == 0);
    CHECK_THAT(ending->out, Contains("calls are right"));
    CHECK_THAT(ending->err, Catch::Matches(R"([^]*\nallgather +[1-9][^]*)"));
  }
}

TEMPLATE_TEST_CASE("each Fortran binding reaches the preloaded collectives", "", OpenMpi, Mpich) {
  for (const char* binding : {"header", "module", "f08"}) {
    const auto ending = mpi_shell(
        TestType::name, fmt::format(R"($mpirun -np 2 {} "$bindings" {})", preloaded, binding));
    if (!ending) return;
    INFO(binding);
    CHECK(ending->status == 0);
    CHECK_THAT(ending->err, counts("allreduce", 4, 0) && counts("barrier", 2, 0));
  }
}

TEMPLATE_TEST_CASE("unusual jobs come to no harm from the preloaded library", "", OpenMpi, Mpich) {
  struct Expected {
    std::string_view job;
    std::string_view collective;
    int handled;
    int passed_on;
  };
  for (const auto& [job, collective, handled, passed_on] : std::initializer_list<Expected>{
           {"reused_handle", "barrier", 0, 4},
           {"mixed_names", "barrier", 2, 0},
           {"huge_element", "bcast", 2, 0},
           {"invalid_arguments", "bcast", 0, 4},
           {"truncation", "allreduce", 2, 0},
           {"fixed_ptracer", "allgather", 2, 0},
           {"finalize_callback", "barrier", 2, 0},
           {"no_descriptors", "allgather", 0, 2},
           {"pending_send", "barrier", 4, 0},
           // The first 32 communicators are attached at once, and the last from its 1,000th call.
           {"many_communicators", "allreduce", 2 * (32 + 101), 2 * (67 + 999)}}) {
    // Ranks whose lengths lie on both sides of a threshold in the host's tables would hang.
    const std::string_view without_tables = "export SHMSIM_MACHINE='synthetic:core:2 pu:1'";
    const auto errors =
        errors_of_job(TestType::name, job, job == "truncation" ? without_tables : "");
    if (!errors) return;
    INFO(job);
    CHECK_THAT(*errors, counts(collective, handled, passed_on));
  }
}

TEMPLATE_TEST_CASE("MPI-IO works on top of the preloaded collectives", "", OpenMpi, Mpich) {
  const auto errors = errors_of_job(TestType::name, "file", "export OMPI_MCA_io=^ompio");
  if (errors) CHECK_THAT(*errors, Catch::Matches(R"([^]*\nallreduce +[1-9][^]*)"));
}

TEMPLATE_TEST_CASE("the preloaded library uses the MPI that a module brings", "", OpenMpi, Mpich) {
  const auto ending =
      mpi_shell(TestType::name, "$mpirun -np 2 " + preloaded + R"( "$module_host" "$module")");
  if (!ending) return;
  CHECK(ending->status == 0);
  CHECK(ending->out == "2 ranks\n2 ranks\n");
  CHECK_THAT(ending->err, counts("allreduce", 2, 0));
}

TEMPLATE_TEST_CASE("a profiling tool sees the program's calls, in either order", "", OpenMpi,
                   Mpich) {
  for (const char* order : {"$collectives:$tool", "$tool:$collectives"}) {
    const auto ending = mpi_shell(
        TestType::name,
        fmt::format(R"($mpirun -np 2 env SHMSIM_SUMMARY=1 LD_PRELOAD="{}" "$unusual_jobs" plain)",
                    order));
    if (!ending) return;
    CHECK(ending->out == "100000 gathered\n100000 gathered\n");
    CHECK_THAT(ending->err, counts("allgather", 2, 0));
  }
}

TEST_CASE("a job that the preloaded library cannot serve keeps the real one") {
  const auto threads = errors_of_job("openmpi", "threads");
  if (!threads) return;
  CHECK_THAT(*threads, Contains("handles nothing under MPI_THREAD_MULTIPLE"));
  CHECK_THAT(*errors_of_job("openmpi", "plain", "export PRETEND_GPU=1"),
             Contains("handles nothing where MPI may be given a GPU's memory"));
}

TEST_CASE("a job that has turned off CMA because it is fatal survives the preloaded library") {
  const auto errors =
      errors_of_job("openmpi", "fatal_cma", "export OMPI_MCA_btl_vader_single_copy_mechanism=none");
  if (errors) CHECK_THAT(*errors, counts("allgather", 2, 0));
}

TEST_CASE("ranks in PID namespaces of their own keep their files and the real library") {
  const std::string apart = "unshare --pid --fork --mount-proc";
  if (shell(apart + " true").status != 0) return skip("a PID namespace");
  // Open MPI's own shared memory does not survive this.
  const auto ending = mpi_shell("mpich", fmt::format(R"(echo precious >input
UCX_TLS=self,sysv $mpirun -np 2 {} {} "$unusual_jobs" open_files
od -An -c input | tr -d ' ')",
                                                     apart, preloaded));
  if (!ending) return;
  CHECK(ending->status == 0);
  CHECK(ending->out == "precious\\n\n");
  CHECK_THAT(ending->err,
             Contains("cannot see each other's processes") && counts("allreduce", 0, 2));
}

TEST_CASE("a table that cannot be read, or that differs between ranks, stops the job") {
  const auto ending = mpi_shell("openmpi", R"(set +e
$mpirun -np 2 env SHMSIM_LIBRARY=absent.toml LD_PRELOAD="$collectives" "$unusual_jobs" plain && echo ran
for cells in 16 32; do
  mkdir $cells; printf 'version = 1\ninclude = "shmsim"\n[settings]\ncells = %s\n' $cells >$cells/own.toml
done
job="env SHMSIM_LIBRARY=own.toml LD_PRELOAD=$collectives $unusual_jobs plain"
$mpirun -np 1 -wdir 16 $job : -np 1 -wdir 32 $job && echo ran
$mpirun -np 1 -wdir 16 $job : -np 1 -wdir 16 $job && echo alike)");
  if (!ending) return;
  CHECK_THAT(ending->out, !Contains("ran\n") && Contains("alike\n"));
  CHECK_THAT(ending->err,
             Contains("SHMSIM_LIBRARY") && Contains("absent.toml") && Contains("different files"));
}

TEST_CASE("a job follows the tables of a machine that all its ranks name") {
  const auto ending = mpi_shell("openmpi", R"(set +e
for algorithm in ring rabenseifner; do
  printf 'version = 2\ninclude = "host"\nname = "mine"\n[tables]\nallreduce = "%s"\n' $algorithm >$algorithm.toml
done
job="SHMSIM_SUMMARY=1 LD_PRELOAD=$collectives $unusual_jobs plain"
$mpirun -np 1 env SHMSIM_MACHINE=ring.toml $job : -np 1 env SHMSIM_MACHINE=rabenseifner.toml $job && echo ran
$mpirun -np 1 env SHMSIM_MACHINE=ring.toml $job : -np 1 env $job && echo ran
$mpirun -np 2 env SHMSIM_MACHINE=ring.toml $job && echo alike)");
  if (!ending) return;
  CHECK_THAT(ending->out, !Contains("ran\n") && Contains("alike\n"));
  CHECK_THAT(ending->err, Contains("SHMSIM_MACHINE: the ranks have different") &&
                              Contains("by the table of shmsim for mine"));
}

TEST_CASE("the library for one MPI refuses a program of the other") {
  if (!mpi_shell("mpich", "")) return;
  for (const char* program : {"\"$unusual_jobs\" plain", "\"$bindings\" f08"}) {
    const auto ending = mpi_shell(
        "openmpi", fmt::format(R"(LD_PRELOAD="${{collectives%-*}}-mpich.so" {})", program));
    if (!ending) return;
    CHECK(ending->status == 2);
    CHECK_THAT(ending->err, Contains("a program of another MPI"));
  }
}

}  // namespace
}  // namespace shmsim::test
