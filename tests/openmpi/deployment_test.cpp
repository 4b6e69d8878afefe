// Does the real Open MPI follow the files that `tune` and `place` write?
#include "support/deployment.hpp"

#include "monitoring.hpp"
#include "shmsim/scenarios/place/launchers.hpp"
#include "support/files.hpp"

namespace shmsim::test {
namespace {

const std::string library = "openmpi-4.1";

void check_follows(const TuningTable& table, int ranks, bool differs) {
  const TemporaryDirectory directory;
  const std::string file =
      directory.write("my rules", dialect_of(built_in_profile(library))->write(table));
  const Job job{ranks, 128 * kib * ranks, {collective_names.begin(), collective_names.end()}};
  const std::vector<Tally> sent = monitor(job, export_line(table, library, file));
  CHECK(sent == predict(library_under(table, library), job));
  CHECK((sent != predict(Library(registry(), library), job)) == differs);
}

}  // namespace

TEST_CASE("Open MPI runs the algorithms that tune has chosen") {
  const int ranks = GENERATE(4, 7);
  check_follows(tuned_table(library, ranks), ranks, /*differs=*/true);
}

TEST_CASE("Open MPI runs each algorithm that a file names, and only on the ranks that it names") {
  const int ranks = GENERATE(5, 6, 7);
  check_follows(table_of_everything(library, 6), ranks, ranks == 6);
}

TEST_CASE("Open MPI binds ranks as the rankfile says") {
  const Topology host = load_machine("host").topology();
  const Placement placement = reversed_pair(host);
  if (placement.empty()) return;
  const TemporaryDirectory directory;
  check_binding(fmt::format("{} -n 2 --rankfile '{}'", mpirun,
                            directory.write("ranks", format_rankfile(placement))),
                "OMPI_COMM_WORLD_RANK", host, placement);
}

}  // namespace shmsim::test
