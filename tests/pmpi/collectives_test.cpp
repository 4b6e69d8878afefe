#include "mpi_job.hpp"

namespace shmsim::test {
namespace {

using Catch::Contains;

TEMPLATE_TEST_CASE("preloaded collectives give what the real library gives", "", OpenMpi, Mpich) {
  const std::string mpi = TestType::name;
  // MPICH never yields its core, so it gets no more ranks than a small host has cores.
  const int ranks = mpi == "mpich" ? 2 : 3;
  const auto ending = mpi_shell(
      mpi, fmt::format(
               R"($mpirun -np {} env SHMSIM_SUMMARY=1 LD_PRELOAD="$collectives" "$against_pmpi")",
               ranks));
  if (!ending) return;
  INFO(ending->out << ending->err);
  CHECK(ending->status == 0);
  // Each rank has 12 trials, in each of which one of three allreduces is ours. Of three ranks one
  // is alone in half of them.
  const int handled = ranks == 2 ? 24 : 30;
  CHECK_THAT(ending->err, Contains(fmt::format("{:20} {:12} {:12}", "allreduce", handled,
                                               36 * ranks - handled)));
}

TEST_CASE("concurrent threads keep the real library") {
  const auto ending = mpi_shell(
      "openmpi",
      R"($mpirun -np 2 env SHMSIM_SUMMARY=on LD_PRELOAD="$collectives" "$against_pmpi" threaded)");
  if (!ending) return;
  CHECK(ending->status == 0);
  CHECK_THAT(ending->err, Contains("handles nothing under MPI_THREAD_MULTIPLE"));
}

TEST_CASE("a table that cannot be read stops the job") {
  const auto ending = mpi_shell(
      "openmpi",
      R"($mpirun -np 2 env SHMSIM_LIBRARY=absent.toml LD_PRELOAD="$collectives" "$against_pmpi")");
  if (!ending) return;
  CHECK(ending->status != 0);
  CHECK_THAT(ending->err, Contains("SHMSIM_LIBRARY") && Contains("absent.toml"));
}

}  // namespace
}  // namespace shmsim::test
