#include "mpi_job.hpp"

namespace shmsim::test {
namespace {

using Catch::Contains;
using nlohmann::json;

const std::string record = R"("$shmsim" record -o run -- $mpirun -np 3 "$repertoire")";

TEMPLATE_TEST_CASE("every kind of call is recorded and replayed", "", OpenMpi, Mpich) {
  const auto ending = mpi_shell(TestType::name, record + R"(
"$shmsim" replay run --machine xeon-6126 --library openmpi-4.1,mpich-4,shmsim,mvapich2-2.3 >/dev/null
"$shmsim" replay run --machine xeon-6126 --nodes 2 --placement node >/dev/null
"$shmsim" replay run --machine xeon-6126 --table matrix --format csv)");
  if (!ending) return;
  INFO(ending->err);
  CHECK(ending->status == 0);
  CHECK(ending->out == "from,0,1,2\n0,0,400528,0\n1,0,0,400528\n2,400528,0,0\n");
  CHECK_THAT(ending->err, Contains("leaves out: 3 of MPI_Neighbor_allgather\n"));
}

TEST_CASE("neither sleeping nor polling counts as computing") {
  const auto ending = mpi_shell("openmpi", record + R"( polling
"$shmsim" replay run --machine xeon-6126 --format json)");
  if (!ending) return;
  INFO(ending->err);
  CHECK_THAT(ending->err, Contains("Recorded 12 calls"));
  const json row = json::parse(ending->out).at(0);
  CHECK(row["recorded_total_s"] > 0.25);
  CHECK(row["total_s"].get<double>() == Approx(0.05).epsilon(0.3));
}

TEST_CASE("a recording leads to a rankfile and a tuned run") {
  const auto ending = mpi_shell("openmpi", record + R"(
"$shmsim" explain run --machine xeon-6126 --report explain.html
"$shmsim" place run --machine xeon-6126 --tries 4 -o ranks --report place.html
"$shmsim" tune run --machine xeon-6126 --library shmsim -o tuned.toml
"$shmsim" replay run --machine xeon-6126 --library tuned.toml --placement file:ranks
$mpirun -np 3 env SHMSIM_SUMMARY=1 SHMSIM_LIBRARY=tuned.toml LD_PRELOAD="$collectives" "$against_pmpi"
grep -q MPI_Issend explain.html && grep -q MPI_Issend place.html && wc -l <ranks)");
  if (!ending) return;
  INFO(ending->out << ending->err);
  CHECK(ending->status == 0);
  CHECK_THAT(ending->out,
             Contains("kernel copy") && Contains("Best: --placement") && Catch::EndsWith("\n3\n"));
  CHECK_THAT(ending->err, Contains("by the table of tuned.toml"));
}

TEST_CASE("record overwrites nothing, and leaves nothing of a failed run") {
  const auto ending = mpi_shell("openmpi", "set +e; mkdir run; echo mine >run/file\n" + record + R"(
echo $? $(cat run/file); rm run/file
)" + record + R"( abort >/dev/null
echo $? $(ls run)
"$shmsim" record -o run -- true
echo $?
"$shmsim" replay run
echo $?)");
  if (!ending) return;
  CHECK(ending->out == "2 mine\n1\n1\n2\n");
  CHECK_THAT(ending->err,
             Contains("needs a new or empty directory") && Contains("ended with status 3") &&
                 Contains("no rank called MPI_Init") && Contains("run is not a recording"));
}

}  // namespace
}  // namespace shmsim::test
