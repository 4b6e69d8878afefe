// The real libraries' own files, loaded through their variables.
#include <fmt/ranges.h>

#include "shmsim/algorithms/profiles/library.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/refusal.hpp"
#include "support/registry.hpp"

namespace shmsim::test {
namespace {

using Catch::Contains;
using enum Collective;

const std::string rules_name = "coll_tuned_dynamic_rules_filename";
const std::string params_name = "mca_base_param_files";
const std::string tree_name = "MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE";
const Setting dynamic_rules_on{"coll_tuned_use_dynamic_rules", "1"};

Library loading(std::string_view library, const std::string& variable, const std::string& text,
                std::vector<Setting> settings = {}) {
  const TemporaryDirectory directory;
  settings.push_back({variable, directory.write("file", text)});
  return {registry(), library, settings};
}

Library under_rules(const std::string& text) {
  return loading("openmpi-4.1", rules_name, text, {dynamic_rules_on});
}

/// `branches` are those of the collective.
Library under_tree(std::string_view collective, std::string_view branches,
                   const std::vector<Setting>& settings = {},
                   std::string_view name = "mpich-4-ucx") {
  return loading(name, tree_name,
                 fmt::format(R"({{"collective={}": {{{}}}}})", collective, branches), settings);
}

std::string leaf(std::string_view name) {
  return fmt::format(R"({{"algorithm=MPIR_{}": {{}}}})", name);
}

std::string picked(const Library& library, const Shape& shape) {
  return library.select(shape).steps.front().choice.text();
}

std::string all_notes(const Library& library) {
  return fmt::to_string(fmt::join(library.notes(), "\n"));
}

}  // namespace

TEST_CASE("a rules file chooses by the last block and rule that start at or below the call") {
  const Library library = under_rules("1 7 2\n4 2\n0 1 0 0\n4096 2 0 512\n8 2\n0 0 0 0\n64 2 99 0");
  CHECK(library.notes().empty());
  CHECK(picked(library, {bcast, 2, 4095}) == "basic_linear");
  CHECK(picked(library, {bcast, 7, 4096}) == "chain:segsize=512:fanout=1");
  CHECK_THAT(library.select({bcast, 7, 4096}).steps[0].reason, Contains("file:4 picks it"));
  CHECK(picked(library, {bcast, 8, 4}) == "knomial");
  CHECK(picked(library, {bcast, 100, 64}) == "chain:fanout=32");
  CHECK(picked(library, {allreduce, 8, 64}) == "recursive_doubling");
}

TEST_CASE("each collective has its own message size in a rules file") {
  // On 4 ranks, each of these calls has a size of exactly 32.
  const auto [id, shape] = GENERATE(table<int, Shape>({
      {0, {allgather, 4, 8}},
      {1, {.collective = allgather, .ranks = 4, .bytes = 32, .blocks_vary = true}},
      {2, {allreduce, 4, 32}},
      {3, {alltoall, 4, 8}},
      {7, {bcast, 4, 32}},
      {8, {exscan, 4, mib, Type::float64}},
      {9, {gather, 4, 8}},
      {11, {reduce, 4, 32}},
      {12, {reduce_scatter, 4, 32}},
      {13, {reduce_scatter_block, 4, 32}},
      {14, {scan, 4, 8, Type::float64}},
      {15, {scatter, 4, 8}},
  }));
  const Library library = under_rules(fmt::format("1 {} 1 1 3\n0 1 0 0\n32 2 0 0\n33 1 0 0", id));
  CHECK_THAT(library.select(shape).steps[0].reason, Contains("file:3 picks it"));
}

TEST_CASE("the vector forms have their own rules and variables") {
  const Library library = loading("openmpi-5.0", rules_name, "2  3 1 1 1 0 3 0 0  4 1 1 1 0 2 0 0",
                                  {{"coll_tuned_allgatherv_algorithm", "sparbit"}});
  CHECK(picked(library, {alltoall, 8, 8}) == "modified_bruck");
  CHECK(picked(library, {.collective = alltoall, .ranks = 8, .blocks_vary = true}) == "pairwise");
  CHECK(picked(library, {.collective = allgather, .ranks = 8, .blocks_vary = true}) == "sparbit");
  CHECK(picked(library, {allgather, 8, 8}) == "recursive_doubling");
}

TEST_CASE("a rules file comes before a forced algorithm in Open MPI 4.1, and after it in 5.0") {
  const std::string rules = "1 2 1 1 2  0 4 0 0  64 0 0 0";
  const Setting forced{"coll_tuned_allreduce_algorithm", "1"};
  const Library older = loading("openmpi-4.1", rules_name, rules, {forced});
  CHECK(picked(older, {allreduce, 4, 32}) == "ring");
  CHECK(picked(older, {allreduce, 4, 64}) == "basic_linear");
  CHECK(picked(loading("openmpi-5.0", rules_name, rules, {forced}), {allreduce, 4, 32}) ==
        "basic_linear");
  CHECK(picked(loading("openmpi-xhc", rules_name, rules), {allreduce, 4, 32}) == "xhc");
}

TEST_CASE("a rules file that is only named is followed, and one that is turned off is not") {
  const std::string rules = "1 7 1 1 1 0 3 0 0";
  const Library named = loading("openmpi-4.1", "OMPI_MCA_" + rules_name, rules);
  CHECK(picked(named, {bcast, 8, 4}) == "pipeline");
  CHECK_THAT(all_notes(named), Contains("also needs coll_tuned_use_dynamic_rules=1"));
  const Library off = loading("openmpi-4.1", rules_name, rules, {{dynamic_rules_on.key, "0"}});
  CHECK(picked(off, {bcast, 8, 4}) == "knomial");
  CHECK_THAT(all_notes(off), Contains("is ignored, since coll_tuned_use_dynamic_rules=0"));
}

TEST_CASE("version 2 of the rules file may end a rule with a limit on requests") {
  const Library library = under_rules("rule-file-version-2\n1 3 1 1 2\n0 4 0 0 3\n800 4 0 0\n");
  CHECK(picked(library, {alltoall, 8, 8}) == "linear_sync:max_requests=3");
  CHECK(picked(library, {alltoall, 8, 100}) == "linear_sync");
  CHECK_THAT(all_notes(library), Contains("only from 4.1.8 and 5.0.7"));
}

TEST_CASE("what Open MPI reads otherwise than it looks gets a note") {
  const auto [text, note] = GENERATE(table<std::string, std::string>({
      {"1 7 1 1 2 0 1 0 0\n4K 2 0 0", "file:2: Open MPI reads '4K' as 4"},
      {"1 7 1 1 2 0 1 0 0\n010 2 0 0", "reads '010' as 8"},
      {"1 7 1 1 1 0 1 0 0\n64 2 0 0", "file:2: Open MPI ignores the rest"},
      {"1 7 1 1 3 0 1 0 0 64 2 0 0 8 3 0 0", "these rules do not ascend"},
      {"2 7 1 1 1 0 1 0 0 7 1 1 1 0 2 0 0", "rules for bcast replace the earlier ones"},
      {"1 10 1 1 1 0 1 0 0", "no bearing on what shmsim models: the rules for gatherv"},
  }));
  CHECK_THAT(all_notes(under_rules(text)), Contains(note));
}

TEST_CASE("a rules file that Open MPI would discard or fail on is refused") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"", "ends before the number of collectives"},
      {"1 7 1 1 2\n0 1 0 0",
       "file:2: the file ends before a message size; Open MPI would silently"},
      {"1 7 1 1 1\n8 1 0 0", "file:2: the first rule must be for 0 bytes"},
      {"1 22 0", "the id of a collective cannot be 22"},
      {"1 7 1 1 1 0 1 -1 0", "a fan-out cannot be -1"},
      {"# Ours\nrule-file-version-2\n0", "file:2: the version must be at the very start"},
      {"1 2 1 1 1\n0 7 0 0", "file:2: openmpi-4.1 has no algorithm 7 for allreduce"},
      {"{", "is not JSON"},
      {R"({"collective=bcast": {}})", R"(lacks the key "collectives")"},
      {R"({"collectives": {"bcats": []}})", "did you mean 'bcast'"},
      {R"({"collectives": {"bcast": [{"rules": [{"alg": 1.5}]}]}})",
       R"(bcast/0/rules/0: "alg" must)"},
  }));
  CHECK_THAT(refusal_of([&rules = text] { under_rules(rules); }), Contains(cause));
}

TEST_CASE("in Open MPI's JSON, the first block and the first rule that match decide") {
  const Library library =
      under_rules(R"({"rule_file_version": 3, "module": "tuned", "collectives": {
    "allreduce": [
      {"comm_rank_distribution": "one-per-node", "rules": [{"alg": 1}]},
      {"comm_size_min": 4, "comm_size_max": 8, "colour": 1, "rules": [
        {"msg_size_max": 63, "alg": "ring"},
        {"msg_size_min": 1024, "msg_size_max": 2047, "alg": "allgather_reduce"},
        {"msg_size_min": 1024, "msg_size_max": "inf", "alg": 5, "seg_size": 128}]},
      {"rules": [{"alg": "nonoverlapping"}]}]}})");
  CHECK(picked(library, {allreduce, 8, 63}) == "ring");
  CHECK(picked(library, {allreduce, 8, 64}) == "recursive_doubling");
  CHECK(picked(library, {allreduce, 4, 2048}) == "segmented_ring:segsize=128");
  CHECK(picked(library, {allreduce, 9, 8}) == "nonoverlapping");
  CHECK(picked(library, {.collective = allreduce, .ranks = 4, .nodes = 4}) == "basic_linear");
  CHECK(library.select({allreduce, 8, 1024}).extrapolated);
  CHECK_FALSE(library.select({allreduce, 8, 1023}).extrapolated);
  CHECK_THAT(all_notes(library), Contains("only from 6.0") && Contains("models: colour") &&
                                     Contains("lacks algorithm allgather_reduce of allreduce"));
}

TEST_CASE("a file of Open MPI's variables is applied, and its other settings are listed once") {
  const Library library = loading("openmpi-4.1-ucx", params_name, R"(# Our site
    pml = ob1
    /* btl = tcp
     */ btl = self,vader
    btl = self
    // These are read only from the environment.
    UCX_MM_FIFO_SIZE = 8
    OMPI_MCA_coll_tuned_reduce_algorithm = 1
    coll_tuned_use_dynamic_rules = enabled
    coll_tuned_bcast_algorithm = 3
    coll_tuned_bcast_algorithm_knomial_radix = 2  # a comment
    --mca coll_tuned_bcast_algorithm_segmentsize "4k" -x UCX_RNDV_THRESH=1001
    mca_base_env_list = A=1;UCX_CMA_SEG_SIZE=1M)");
  CHECK(picked(library, {bcast, 8, 8}) == "pipeline:segsize=4K");
  CHECK(picked(library, {reduce, 8, 8}) == "binary");
  CHECK(library.value_of("eager_limit") == 1000);
  CHECK(library.value_of("cma_chunk") == mib);
  CHECK(library.value_of("slots") == 64);
  REQUIRE(library.notes().size() == 2);
  CHECK_THAT(library.notes()[0], Contains("file:2: pml = ob1 is not followed"));
  CHECK_THAT(library.notes()[1], Catch::EndsWith(": A, OMPI_MCA_coll_tuned_reduce_algorithm, "
                                                 "UCX_MM_FIFO_SIZE, btl"));
}

TEST_CASE("a file that selects other components than the profile's gets a note that says so") {
  const auto [line, is_followed] =
      GENERATE(table<std::string, bool>({{"coll = ^tuned", false},
                                         {"coll = basic,libnbc", false},
                                         {"coll = ^hcoll", true},
                                         {"coll = basic,tuned", true},
                                         {"btl = self,tcp", false},
                                         {"btl = ^vader", false},
                                         {"btl = ^uct,openib", true},
                                         {"btl = self,sm", true}}));
  CAPTURE(line);
  const Library library = loading("openmpi-5.0", params_name, line);
  REQUIRE(library.notes().size() == 1);
  CHECK_THAT(library.notes()[0], Contains(is_followed ? "no bearing" : line + " is not followed"));
}

TEST_CASE("settings override files of variables, and the first file overrides the others") {
  const TemporaryDirectory directory;
  const std::string files =
      directory.write("a",
                      "btl_sm_fbox_max = 1\nbtl_vader_fbox_max = 2\nbtl_sm_eager_limit = 1080") +
      ',' +
      directory.write("b",
                      "btl_sm_fbox_max = 3\nbtl_sm_fbox_threshold = 0x4\nsmsc = knem\n"
                      "coll_tuned_bcast_algorithm_segmentsize = 64");
  const Library library(registry(), "openmpi-5.0",
                        {{params_name, files},
                         {"eager_limit", "500"},
                         {"smsc", "^cma"},
                         {"coll_tuned_bcast_algorithm", "3"}});
  CHECK(library.value_of("box_limit") == 2);
  CHECK(library.value_of("box_threshold") == 4);
  CHECK(library.value_of("eager_limit") == 500);
  CHECK(picked(library, {bcast, 8, 8}) == "pipeline:segsize=64");
  CHECK_THAT(refusal_of([&] { Library(registry(), "openmpi-5.0", {{params_name, files}}); }),
             Contains("b:3: smsc: unknown value 'knem'"));
}

TEST_CASE("what Open MPI ignores in a file of variables is ignored") {
  const Library library = loading("openmpi-4.1", params_name,
                                  "coll_tuned_bcast_algorithm = 3\n" + rules_name + " = absent");
  CHECK(picked(library, {bcast, 8, 4}) == "knomial");
  CHECK_THAT(all_notes(library),
             Contains("without coll_tuned_use_dynamic_rules=1, Open MPI ignores"));
  CHECK_THAT(refusal_of([] { loading("openmpi-4.1", params_name, "\nexport pml=ob1"); }),
             Contains("file:2: 'export pml=ob1' is not NAME = VALUE"));
  CHECK_THAT(
      refusal_of([] { loading("openmpi-4.1", params_name, dynamic_rules_on.key + "=1 # on"); }),
      Contains("file:1: Open MPI takes the comment as part of the value"));
}

TEST_CASE("MPICH's comm_size< is strict only above all tests of the call") {
  const std::string sizes =
      fmt::format(R"("comm_size<4": {}, "comm_size=any": {})", leaf("Alltoall_intra_pairwise"),
                  leaf("Alltoall_intra_brucks"));
  CHECK(under_tree("alltoall", sizes).select({alltoall, 4, 8}).ran().algorithm->name ==
        "modified_bruck");
  const Library below =
      under_tree("alltoall", fmt::format(R"("is_sendbuf_inplace=no": {{{}}})", sizes));
  CHECK(below.select({alltoall, 4, 8}).ran().algorithm->name == "pairwise");
  CHECK_THAT(refusal_of([&] { below.select({.collective = alltoall, .swap_in_place = true}); }),
             Contains("MPICH aborts, as nothing under collective=alltoall holds"));
}

TEST_CASE("MPICH consults its tree after its device and after a forced algorithm") {
  const std::string branches =
      fmt::format(R"("any": {})", leaf("Bcast_intra_scatter_ring_allgather"));
  const auto ran = [&](const std::vector<Setting>& settings, std::size_t bytes) {
    return under_tree("bcast", branches, settings, "mpich-4")
        .select({bcast, 8, bytes})
        .ran()
        .algorithm->name;
  };
  CHECK(ran({}, kib) == "release_gather");
  CHECK(ran({}, 512 * kib) == "scatter_allgather_ring");
  CHECK(ran({{"MPIR_CVAR_BCAST_DEVICE_COLLECTIVE", "0"}}, kib) == "scatter_allgather_ring");
  CHECK(ran({{"MPIR_CVAR_DEVICE_COLLECTIVES", "none"}}, kib) == "scatter_allgather_ring");
  CHECK(ran({{"MPIR_CVAR_BCAST_INTRA_ALGORITHM", "binomial"}}, 512 * kib) == "binomial");
}

TEST_CASE("MPICH's device and smp pass a call on with the communicator of the node") {
  const auto ran = [](std::string_view on_parent, const std::vector<Setting>& settings) {
    const std::string branches =
        fmt::format(R"("comm_hierarchy=parent": {}, "comm_hierarchy=node": {})", leaf(on_parent),
                    leaf("Reduce_intra_reduce_scatter_gather"));
    return under_tree("reduce", branches, settings).select({reduce, 4, kib}).ran().algorithm->name;
  };
  const Setting off{"MPIR_CVAR_REDUCE_DEVICE_COLLECTIVE", "0"};
  CHECK(ran("Reduce_intra_binomial", {}) == "rabenseifner");
  CHECK(ran("Reduce_intra_binomial", {off}) == "binomial");
  CHECK(ran("Reduce_intra_smp", {off}) == "rabenseifner");
}

TEST_CASE("a tree with another collective's algorithm is refused") {
  const std::string branches = fmt::format(R"("any": {})", leaf("Bcast_intra_binomial"));
  CHECK_THAT(refusal_of([&] { under_tree("allreduce", branches); }),
             Contains("is not an algorithm of allreduce"));
}

TEST_CASE("a call that shmsim cannot follow in MPICH's tree is marked") {
  const Library library = under_tree(
      "allreduce", fmt::format(R"("count<pow2": {}, "count=any": {})", leaf("Allreduce_intra_smp"),
                               leaf("Allreduce_intra_tree")));
  CHECK(picked(library, {allreduce, 6, 12, Type::int32}) == "nonoverlapping");
  const Selection lacking = library.select({allreduce, 6, 16, Type::int32});
  CHECK(lacking.ran().algorithm->name == "rabenseifner");
  CHECK(lacking.extrapolated);
  CHECK(library.select({bcast, 6, 16}).extrapolated);
  CHECK_THAT(all_notes(library), Contains("shmsim lacks MPIR_Allreduce_intra_tree") &&
                                     Contains("leaves out allgather, allgatherv, alltoall,"));
}

TEST_CASE("a tree at which MPICH would abort is refused") {
  const std::string ring = leaf("Allgather_intra_ring");
  const auto [branches, cause] = GENERATE_COPY(table<std::string, std::string>({
      {"", "collective=allgather: there is no condition or algorithm here"},
      {R"("comm_size<=4": )" + ring, "comm_size<=4 must be followed by"},
      {R"("count=any": )" + ring + R"(, "count<=4": )" + ring, "count=any must come last"},
      {R"("comm_sise=pow2": )" + ring, "did you mean 'comm_size=pow2'"},
      {R"("count<=4K": )" + ring, "count<=4K: "},
      {R"("comm_type=intra": 1)", "must be an object"},
      {R"("composition=MPIDI_Allgather_intra_composition_beta": {})", "device layer"},
      {R"("avg_msg_size<=4": )" + ring + R"(, "any": )" + ring, "cannot test for allgather"},
  }));
  CHECK_THAT(
      refusal_of([&text = branches] { under_tree("allgather", text).select({allgather, 4, 8}); }),
      Contains(cause));
}

}  // namespace shmsim::test
