#include "mpi_job.hpp"
#include "recorded_events.hpp"

namespace shmsim::test {
namespace {

using Catch::Contains;
using nlohmann::json;

const std::string record = R"("$shmsim" record -o run -- $mpirun -np 3 "$repertoire")";

TEMPLATE_TEST_CASE("every kind of call is recorded and replayed", "", OpenMpi, Mpich) {
  need_simgrid();
  need_otf2();
  const auto ending = mpi_shell(TestType::name, record + R"(
"$shmsim" replay run --machine xeon-6126 --library openmpi-4.1,mpich-4,shmsim,mvapich2-2.3 >/dev/null
"$shmsim" replay run --machine xeon-6126 --nodes 2 --placement node >/dev/null
"$shmsim" replay run --machine xeon-6126 --table matrix --format csv)");
  if (!ending) return;
  INFO(ending->err);
  CHECK(ending->status == 0);
  CHECK(ending->out == "from,0,1,2\n0,0,400532,4\n1,4,0,400532\n2,400532,4,0\n");
  CHECK_THAT(ending->err, !Contains("not recorded"));
}

TEST_CASE("neither sleeping nor polling counts as computing") {
  need_otf2();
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
  need_report();
  need_otf2();
  const auto ending = mpi_shell("openmpi", record + R"(
"$shmsim" explain run --machine xeon-6126 --report explain.html
"$shmsim" place run --machine xeon-6126 --tries 4 -o ranks --report place.html
"$shmsim" tune run --machine xeon-6126 --library shmsim -o tuned.toml
"$shmsim" replay run --machine xeon-6126 --library tuned.toml --placement file:ranks
$mpirun -np 3 env SHMSIM_SUMMARY=1 SHMSIM_LIBRARY=tuned.toml LD_PRELOAD="$collectives" "$random_calls" 1 100
grep -q MPI_Issend explain.html && grep -q MPI_Issend place.html && wc -l <ranks)");
  if (!ending) return;
  INFO(ending->out << ending->err);
  CHECK(ending->status == 0);
  CHECK_THAT(ending->out,
             Contains("kernel copy") && Contains("Best: --placement") && Catch::EndsWith("\n3\n"));
  CHECK_THAT(ending->err, Contains("by the table of tuned.toml"));
}

TEST_CASE("record overwrites nothing, and leaves nothing of a failed run") {
  need_otf2();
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

TEMPLATE_TEST_CASE("each Fortran binding is recorded whole", "", OpenMpi, Mpich) {
  need_otf2();
  for (const char* binding : {"header", "module", "f08"}) {
    const auto ending = mpi_shell(TestType::name, fmt::format(R"(
"$shmsim" record -o run -- $mpirun -np 2 "$bindings" {}
"$shmsim" replay run --machine xeon-6126 --table matrix --format csv)",
                                                              binding));
    if (!ending) return;
    INFO(binding);
    CHECK(ending->out == "from,0,1\n0,0,800\n1,800,0\n");
    CHECK_THAT(ending->err, Contains("Recorded 20 calls") && !Contains("not recorded"));
  }
}

TEMPLATE_TEST_CASE("random legal calls are right while recorded, and replay", "", OpenMpi, Mpich) {
  need_otf2();
  const int ranks = std::is_same_v<TestType, OpenMpi> ? 5 : 2;
  const auto ending = mpi_shell(TestType::name, fmt::format(R"(
"$shmsim" record -o run -- $mpirun -np {} "$random_calls" 1 300 --max-bytes 100000
"$shmsim" replay run --machine xeon-6126)",
                                                            ranks));
  if (!ending) return;
  INFO(ending->err);
  CHECK(ending->status == 0);
  CHECK_THAT(ending->out, Contains("300 calls are right") && Contains("The longest calls"));
  CHECK_THAT(ending->err, !Contains("calls that are not recorded"));
}

TEST_CASE("large counts and MPI_Isendrecv are recorded") {
  need_otf2();
  const auto ending = mpi_shell("mpich", record + R"( mpi_4
"$shmsim" replay run --machine xeon-6126 --table matrix --format csv)");
  if (!ending) return;
  CHECK(ending->out == "from,0,1,2\n0,0,400440,0\n1,0,0,400440\n2,400440,0,0\n");
  CHECK_THAT(ending->err, !Contains("not recorded"));
}

TEMPLATE_TEST_CASE("neighbourhoods, persistent collectives and intercommunicators replay", "",
                   OpenMpi, Mpich) {
  need_otf2();
  // rarer_calls.cpp derives these figures.
  const std::map<std::string, std::string> matrices{
      {"neighbourhoods", "0,0,240,480,240\n1,240,0,240,480\n2,480,0,0,240\n3,240,480,240,0\n"},
      {"persistent", "0,0,16,24,32\n1,8,0,24,32\n2,8,16,0,32\n3,8,16,24,0\n"},
      {"intercommunicators", "0,0,0,4,0\n1,0,0,4,0\n2,408,8,0,8\n3,0,0,4,0\n"}};
  for (const auto& [part, matrix] : matrices) {
    const auto ending = mpi_shell(TestType::name, fmt::format(R"(
"$shmsim" record -o run -- $mpirun -np 4 "$rarer_calls" {}
"$shmsim" replay run --machine xeon-6126 --library openmpi-4.1,mpich-4 --table matrix --format csv)",
                                                              part));
    if (!ending) return;
    INFO(part << ": " << ending->err);
    CHECK(ending->out == "from,0,1,2,3\n" + matrix);
    CHECK_THAT(ending->err, !Contains("not recorded"));
  }
}

TEMPLATE_TEST_CASE("a derived type is recorded with the blocks that MPI packs", "", OpenMpi,
                   Mpich) {
  need_otf2();
  const TemporaryDirectory kept;
  const auto ending = mpi_shell(TestType::name, fmt::format(R"(
"$shmsim" record -o '{0}' -- $mpirun -np 2 "$rarer_calls" types
"$shmsim" replay '{0}' --machine xeon-6126)",
                                                            kept.path().string()));
  if (!ending) return;
  INFO(ending->err);
  REQUIRE(ending->status == 0);
  const auto sends = events_of(kept.path(), 0, recording::Action::Kind::send);
  REQUIRE(sends.size() == 201);
  for (const recording::Event& send : sends) {
    CHECK(send.actions.front().layout.block_bytes == send.actions.front().tag);
  }
  CHECK(sends.back().actions.front().layout.gap_bytes == (8 * 4 + 56) / 9);
}

TEMPLATE_TEST_CASE("the recorder knows each function that may communicate", "", OpenMpi, Mpich) {
  need_otf2();
  const auto ending = mpi_shell(TestType::name, R"sh(
names() { nm -D --defined-only "$1" | sed -nE 's/.* P(MPIX?_[A-Z][a-z][a-z_0-9]*)$/\1/p' | sort -u; }
names "$(ldd "$repertoire" | awk '/libmpi(ch)?\.so/ { print $3 }')" >library
names "$(echo "$collectives" | sed 's/-collectives-/-record-/')" >recorder
grep -c -x MPI_Allreduce library
comm -23 library recorder | grep -v -E -f ')sh" SHMSIM_SOURCE_DIR
                                                R"(/tests/trace/local_functions.txt' || true)");
  if (ending) CHECK(ending->out == "1\n");
}

TEMPLATE_TEST_CASE("MPI-IO is counted, without the calls that it makes itself", "", OpenMpi,
                   Mpich) {
  need_otf2();
  const auto ending =
      mpi_shell(TestType::name, R"("$shmsim" record -o run -- $mpirun -np 2 "$unusual_jobs" file)");
  if (!ending) return;
  CHECK_THAT(ending->err, Contains("leaves out: 4 of MPI_File_close, 4 of MPI_File_open, 2 of "
                                   "MPI_File_read_at_all, 2 of MPI_File_write_at_all\n") &&
                              Contains("Recorded 18 calls"));
}

TEMPLATE_TEST_CASE("unusual jobs are recorded whole, and replay", "", OpenMpi, Mpich) {
  need_otf2();
  for (const char* job :
       {"$unusual_jobs reused_handle", "$unusual_jobs finalize_callback",
        "$unusual_jobs ignored_in_place", "$unusual_jobs freed_receives", "$module_host $module"}) {
    const auto ending =
        mpi_shell(TestType::name, fmt::format(R"("$shmsim" record -o run -- $mpirun -np 2 {}
"$shmsim" replay run --machine xeon-6126)",
                                              job));
    if (!ending) return;
    INFO(job << ": " << ending->err);
    CHECK(ending->status == 0);
    CHECK_THAT(ending->err, !Contains("not recorded"));
  }
}

TEST_CASE("communicators that ranks make in different orders replay") {
  need_otf2();
  const auto ending = mpi_shell("openmpi", record + R"( orders
"$shmsim" replay run --machine xeon-6126)");
  if (!ending) return;
  INFO(ending->err);
  CHECK(ending->status == 0);
}

TEST_CASE("the library and its transport are identified as the job runs") {
  need_otf2();
  const auto profile = [](const std::string& mpi, const std::string& before) {
    const auto ending = mpi_shell(mpi, before + R"(
"$shmsim" record -o run -- $mpirun -np 2 "$unusual_jobs" plain >&2
"$shmsim" replay run --machine xeon-6126 --format json)");
    return ending ? json::parse(ending->out).at(0).at("library") : json();
  };
  const json mpich = profile("mpich", "");
  const json open_mpi = profile("openmpi", "");
  if (mpich.is_null() || open_mpi.is_null()) return;
  CHECK(mpich == "mpich-4-ucx");
  CHECK(open_mpi == "openmpi-4.1");
  CHECK(profile("openmpi",
                "export OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any") ==
        "openmpi-4.1-ucx");
}

TEST_CASE("a recording notes the threads that each rank computes with") {
  need_otf2();
  const TemporaryDirectory kept;
  if (!mpi_shell("openmpi", fmt::format("{} threads; mv run '{}'", record, kept.path().string())))
    return;
  const auto ranks = recording::read_definitions(kept.path() / "run").ranks;
  REQUIRE(ranks.size() == 3);
  for (const auto& rank : ranks) CHECK(rank.threads == rank.number + 1);
}

TEST_CASE("each job of a script gets a recording, whatever happens to the others") {
  need_otf2();
  const auto ending = mpi_shell("openmpi", R"(set +e
job="$mpirun -np 3 $repertoire"
"$shmsim" record -o run --mpi openmpi -- sh -c "$job; $job abort; $job orders" >/dev/null
echo $? $(ls run/job-2)
for run in run run/job-3; do "$shmsim" replay $run --machine xeon-6126 | head -1 | cut -d ' ' -f 2; done)");
  if (!ending) return;
  CHECK(ending->out == "1\n306\n39\n");
  CHECK_THAT(ending->err, Contains("no recording in run/job-2"));
}

}  // namespace
}  // namespace shmsim::test
