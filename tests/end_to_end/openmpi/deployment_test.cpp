// Checks that the real Open MPI follows the files that `tune` writes.
#include "support/deployment.hpp"

#include "monitoring.hpp"
#include "support/files.hpp"

namespace shmsim::test {
namespace {

const std::string open_mpi = "openmpi-4.1";

void check_follows(const TuningTable& table, int ranks, bool differs) {
  const TemporaryDirectory directory;
  const Job job{ranks, 128 * kib * ranks, {collective_names.begin(), collective_names.end()}};
  const std::vector<Tally> sent = monitor(job, export_line(table, open_mpi, directory));
  CHECK(sent == predict(library_under(table, open_mpi), job));
  CHECK((sent != predict(Library(registry(), open_mpi), job)) == differs);
}

/// The output of the program that draws legal calls at random, on 5 ranks.
std::string random_calls(const std::string& exports, std::string_view options = "") {
  return output_of(
             fmt::format("{}{} -n 5 {} --mca pml ob1 '{}' 1 1500 --max-bytes 131072 {} 2>&1; true",
                         exports, mpirun, oversubscribed, SHMSIM_RANDOM_CALLS, options))
      .value_or("");
}

}  // namespace

TEST_CASE("Open MPI runs the algorithms that tune has chosen") {
  const int ranks = GENERATE(4, 7);
  check_follows(tuned_table(open_mpi, ranks), ranks, /*differs=*/true);
}

TEST_CASE("Open MPI runs each algorithm that a file names, and only on the ranks that it names") {
  const int ranks = GENERATE(5, 6, 7);
  check_follows(table_of_everything(open_mpi, 6), ranks, ranks == 6);
}

TEST_CASE("random legal calls are right under the rules that tune writes by default") {
  const TemporaryDirectory directory;
  CHECK_THAT(random_calls(export_line_by_default(open_mpi, directory)), all_right());
}

TEST_CASE("each algorithm that tune may name is right for the calls that its assumptions leave") {
  using enum Assumption;
  const auto [assumed, options] = GENERATE(table<Assumptions, std::string>({
      {Assumptions{}, ""},
      {Assumptions{commutative}, "--no-noncommutative"},
      {Assumptions{same_datatypes}, "--no-differing-types"},
      {Assumptions{no_in_place}, "--no-in-place"},
      {Assumptions{scatter_sendcount}, "--no-junk"},
  }));
  const TemporaryDirectory directory;
  CHECK_THAT(
      random_calls(export_line(table_of_everything(open_mpi, 5, assumed), open_mpi, directory),
                   options),
      all_right());
}

TEST_CASE("random legal calls find the rules that need a commutative operation") {
  const TemporaryDirectory directory;
  const TuningTable table = table_of_everything(open_mpi, 5, {Assumption::commutative});
  CHECK_THAT(random_calls(export_line(table, open_mpi, directory)),
             Catch::Contains("FAILED: in the"));
}

}  // namespace shmsim::test
