#include "shmsim/tools/mpi/identity.hpp"

#include "shmsim/tools/mpi/environment.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/registry.hpp"

namespace shmsim {
namespace {

/// Leaves out what depends on the host's kernel.
MpiIdentity identity_of(const std::string& text) {
  MpiIdentity identity = identity_in({text}, test::registry());
  identity.settings.erase("cma");
  identity.settings.erase("xpmem");
  return identity;
}

TEST_CASE("a library's profile follows its version, its message layer and its components") {
  const std::string version = "@shmsim version Open MPI v5.0.3, package: some\n";
  CHECK(identity_of(version).name == "Open MPI v5.0.3");
  CHECK(identity_of(version).profile == "openmpi-5.0");
  CHECK(identity_of("[n1:7] select: component ucx selected\n" + version).profile ==
        "openmpi-5.0-ucx");
  CHECK(identity_of(version + "@shmsim variable coll_xhc_priority\t0\t\n").profile ==
        "openmpi-5.0");
  CHECK(identity_of(version + "@shmsim variable coll_xhc_priority\t80\t\n").profile ==
        "openmpi-xhc");
  CHECK(identity_of("0: @shmsim version MVAPICH2 Version : 2.3.7\n").profile == "mvapich2-2.3");
  CHECK(identity_of("@shmsim version Intel(R) MPI Library 2021.9 for Linux* OS\n").profile ==
        "mpich-4");
}

TEST_CASE("an Open MPI without the components of its profile is noticed") {
  const std::string library =
      "@shmsim version Open MPI v5.0.3\n@shmsim variable coll_base_verbose\t0\t\n";
  const std::string tuned = "@shmsim variable coll_tuned_priority\t30\t\n";
  const std::string sm = "@shmsim variable btl_sm_eager_limit\t4096\t\n";
  CHECK(identity_of(library + tuned + sm).notes.empty());
  CHECK_THROWS_WITH(identity_of(library + sm), Catch::Contains("without its component tuned"));
  CHECK(identity_of(library + sm + "@shmsim variable coll_xhc_priority\t80\t\n").notes.empty());
  CHECK_THAT(identity_of(library + tuned).notes.at(0), Catch::Contains("leaves out shared memory"));
}

TEST_CASE("only the control variables that change the profile become settings") {
  const std::string library =
      "@shmsim version Open MPI v4.1.4\n"
      "@shmsim variable btl_vader_eager_limit\t4096\t\n"
      "@shmsim variable btl_vader_fbox_max\t64\t\n"
      "@shmsim variable btl_vader_single_copy_mechanism\t3\tnone\n"
      "@shmsim variable coll_tuned_reduce_algorithm\t0\tignore\n"
      "@shmsim variable coll_tuned_bcast_algorithm\t6\tbinomial\n";
  LibrarySettings expected{{"btl_vader_fbox_max", "64"},
                           {"btl_vader_single_copy_mechanism", "none"}};
  CHECK(identity_of(library).settings == expected);

  // Open MPI reads a forced algorithm only with this switch.
  expected["coll_tuned_bcast_algorithm"] = "binomial";
  expected["coll_tuned_use_dynamic_rules"] = "1";
  CHECK(
      identity_of(library + "@shmsim variable coll_tuned_use_dynamic_rules\t1\ttrue\n").settings ==
      expected);
}

TEST_CASE("the rules file that a library already loads becomes a setting") {
  const test::TemporaryDirectory scratch;
  const std::string rules = scratch.write("site.conf", "1\n7\n1\n2\n1\n0 6 0 0\n");
  const std::string library =
      "@shmsim version Open MPI v4.1.4\n"
      "@shmsim variable mca_base_param_files\t/etc/absent.conf\n"
      "@shmsim variable coll_tuned_dynamic_rules_filename\t" +
      rules + "\n";
  CHECK(identity_of(library).settings.empty());
  CHECK(
      identity_of(library + "@shmsim variable coll_tuned_use_dynamic_rules\t1\ttrue\n").settings ==
      LibrarySettings{{"coll_tuned_dynamic_rules_filename", rules},
                      {"coll_tuned_use_dynamic_rules", "1"}});
}

TEST_CASE("forcing an algorithm in MPICH leaves the device its barrier") {
  Scenario scenario;
  scenario.set_option("machine", {"xeon-6126"});
  scenario.set_option("library", {"mpich-5"});
  scenario.set_option("algorithm", {"rabenseifner", "release_gather"});
  scenario.set_option("bytes", {"4K"});
  const std::vector<ResolvedCase> cases =
      Resolver(test::registry(), Backend::simulated).resolve(scenario);
  CHECK(environment_of(variables_of(cases[0])) ==
        " MPIR_CVAR_ALLREDUCE_INTRA_ALGORITHM=reduce_scatter_allgather "
        "MPIR_CVAR_ALLREDUCE_DEVICE_COLLECTIVE=0");
  CHECK_THAT(environment_of(variables_of(cases[1])), !Catch::Contains("ALLREDUCE"));
}

}  // namespace
}  // namespace shmsim
