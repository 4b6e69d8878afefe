// Checks that shmsim and the real Open MPI 4.1 make the same choices under a user's own files.
#include "support/files.hpp"

#include <fmt/format.h>

#include "monitoring.hpp"
#include "support/catch.hpp"
#include "support/registry.hpp"

namespace shmsim::test {
namespace {

const std::string own_rules = R"(7 collectives
2 # allreduce: the first block also takes smaller communicators
  1  8 3  0 1 0 0  01000 0 0 0  0x1000 5 0 256
7 # bcast: the second block hides the third
  3  1 1  0 1 0 0   4 2  0 2 0 0  4K 2 2 128   9 1  0 6 0 0
9 # gather
  1  2 3  0 1 0 0  2000 2 0 0  8000 3 0 64
0 # allgather: sizes that do not ascend
  1  2 4  0 4 0 0  4000 2 0 0  400 1 0 0  9000 0 0 0
3 # alltoall
  1  2 2  0 3 0 0  1280 2 0 0
13 # reduce_scatter_block
  1  2 2  0 1 0 0  1000 3 0 0
14 # scan
  1  2 3  0 1 0 0  20 2 0 0  21 1 0 0
)";

/// Returns whether the variables change what Open MPI sends.
bool check_agrees_under(const std::vector<Setting>& variables) {
  const Job job{5, 64 * kib, {collective_names.begin(), collective_names.end()}};
  std::string exports;
  for (const auto& [key, value] : variables) exports += fmt::format("{}='{}' ", key, value);
  const std::vector<Tally> sent = monitor(job, exports);
  CHECK(sent == predict(Library(registry(), "openmpi-4.1", variables), job));
  return sent != predict(Library(registry(), "openmpi-4.1"), job);
}

}  // namespace

TEST_CASE("Open MPI and shmsim make the same choices under a user's rules and variables") {
  const TemporaryDirectory directory;
  const std::string first =
      directory.write("first", fmt::format(R"(
    coll_tuned_dynamic_rules_filename = {}
    coll_tuned_allreduce_algorithm = 2
    coll_tuned_allreduce_algorithm = rabenseifner
    coll_tuned_scatter_algorithm = 2
)",
                                           directory.write("rules", own_rules)));
  const std::string second = directory.write("second", R"(
    coll_tuned_allreduce_algorithm = ring
    coll_tuned_reduce_algorithm = pipeline
    coll_tuned_reduce_algorithm_segmentsize = 1k
)");
  std::vector<Setting> variables{{"OMPI_MCA_mca_base_param_files", first + ',' + second}};
  CHECK_FALSE(check_agrees_under(variables));
  variables.push_back({"OMPI_MCA_coll_tuned_use_dynamic_rules", "1"});
  variables.push_back({"OMPI_MCA_coll_tuned_scatter_algorithm", "0"});
  CHECK(check_agrees_under(variables));
}

}  // namespace shmsim::test
