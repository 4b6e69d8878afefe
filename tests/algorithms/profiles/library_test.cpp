#include "shmsim/algorithms/profiles/library.hpp"

#include <random>

#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"
#include "support/registry.hpp"

namespace shmsim::test {
namespace {

using Catch::Contains;
using enum Collective;
using Notes = std::vector<std::string>;

Library library(std::string_view name, const std::vector<Setting>& settings = {}) {
  return {registry(), name, settings};
}

std::string refusal(std::string_view name, const std::string& key, const std::string& value) {
  return refusal_of([&] { library(name, {{key, value}}); });
}

Library from_file(const std::string& text, const std::vector<Setting>& settings = {}) {
  return {registry(), parse_profile("mine", text), settings};
}

Library with_bcast_rules(const std::string& rules) {
  return from_file("include = 'openmpi-4.1'\n[tables]\nbcast = '''\n" + rules + "'''");
}

}  // namespace

TEST_CASE("one double on 16 ranks selects segmented_ring and ends in recursive_doubling") {
  const Selection selection = library("openmpi-4.1").select({allreduce, 16, 8, Type::float64});
  REQUIRE(selection.steps.size() == 3);
  CHECK(selection.steps[0].choice.text() == "segmented_ring");
  CHECK(selection.steps[0].reason ==
        "openmpi-4.1's allreduce table picks it for 16 to 31 ranks and up to 63 bytes");
  CHECK(selection.steps[1].choice.text() == "ring");
  CHECK(selection.steps[1].reason == "segmented_ring needs a whole segment for each rank");
  CHECK(selection.steps[2].choice.text() == "recursive_doubling");
  CHECK(selection.steps[2].reason ==
        "ring needs an element for each rank that takes a part of the vector");
}

TEST_CASE("the first rule that matches decides") {
  const Library mine = with_bcast_rules(R"(
      ranks=4 !cma -> pipeline  # a comment
      span=..l3 ranks=2..8 ->
          binomial, 1K knomial:radix=8,
          1M chain
      basic_linear
  )");
  CHECK(mine.select({.collective = bcast, .ranks = 4, .cma = false}).ran().text() == "pipeline");
  CHECK(mine.select({bcast, 4, 1023}).ran().text() == "binomial");
  CHECK(mine.select({bcast, 4, 1024}).ran().text() == "knomial:radix=8");
  CHECK(mine.select({bcast, 8, mib}).steps[0].reason ==
        "openmpi-4.1's bcast table picks it for ranks that span up to l3, 2 to 8 ranks and 1048576 "
        "or "
        "more bytes");
  CHECK(mine.select({bcast, 9, mib}).ran().text() == "basic_linear");
  CHECK(mine.select({.collective = bcast, .ranks = 4, .span = Level::numa}).ran().text() ==
        "basic_linear");
}

TEST_CASE("the fall-back auto is the next rule that matches") {
  Registry extended = built_in_registry();
  const Algorithm& linear = *extended.parse(bcast, "basic_linear").algorithm;
  extended.add({bcast, "choosy", "", linear.implementation, {}, [](const Shape&, const Arguments&) {
                  return Refusal{"is choosy", "auto"};
                }});
  Profile profile = built_in_profile("openmpi-4.1");
  profile.tables[static_cast<std::size_t>(bcast)].text = "choosy\nranks=9 -> chain\npipeline";
  const Selection selection = Library(extended, profile).select({bcast, 4});
  CHECK(selection.ran().text() == "pipeline");
  CHECK(selection.steps.back().reason ==
        "choosy is choosy, and openmpi-4.1's bcast table picks it for all remaining calls");
}

TEST_CASE("a faulty profile is refused with the place of the fault") {
  const auto rules = [](const char* text) {
    return refusal_of([&] { with_bcast_rules(text).select({bcast, 4}); });
  };
  CHECK_THAT(rules("rank=4 -> chain"), Contains("rank=4 -> chain: unknown condition 'rank'"));
  CHECK_THAT(rules("ranks -> chain"), Contains("ranks needs a value or a range"));
  CHECK_THAT(rules("chain, 8 binomial, 4 chain"), Contains("'4 chain' is not a larger size"));
  CHECK_THAT(rules("chain,"), Contains("has no end"));
  CHECK_THAT(rules("ranks=8..4 -> chain"), Contains("the range '8..4' runs backwards"));
  CHECK_THAT(rules("ranks=99 -> chian\nchain"),
             Catch::StartsWith("mine:3: bcast: unknown bcast algorithm 'chian'"));
  CHECK(rules("ranks=4\t->\tchain,\t4K\tbinomial") == "(accepted)");

  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"version = 2", "mine:1: version: this shmsim reads up to version 1"},
      {"summary = 'x'", "mine must include one of shmsim, "},
      {"include = 'mpich'", "mine:1: unknown profile 'mpich'; did you mean 'mpich-4'?"},
      {"\nsummary =", "mine:2: not valid TOML"},
      {"[table]\nbcast = 'chain'", "mine:2: unknown table 'table'; did you mean 'tables'?"},
      {"cma = false", "mine:1: cma belongs under [settings]"},
      {"include = 'shmsim'\n[settings]\nslots = 3",
       "mine:3: slots: slots is 3, but must be a power"},
      {"include = 'shmsim'\n[settings]\nheader_bytes = 64", "mine: slot_bytes is 64, but this"},
      {"include = 'shmsim'\n[settings]\ncels = 3",
       "mine:3: unknown shmsim setting 'cels'; did you"},
      {"include = 'shmsim'\n[settings]\nsend_cycles = inf", "mine:3: send_cycles: 'inf' is not a"},
  }));
  CHECK_THAT(refusal_of([&file = text] { from_file(file); }), Catch::StartsWith(message));
}

TEST_CASE("a file's settings do what --set does, and --set overrides them") {
  const std::string start = "include = 'openmpi-5.0-ucx'\n[settings]\n";
  const Setting setting = GENERATE(Setting{"queue", "nemesis"}, Setting{"eager_limit", "1K"},
                                   Setting{"UCX_RNDV_THRESH", "2K"});
  const Library filed = from_file(start + setting.key + " = '" + setting.value + "'");
  CHECK(filed.settings() == library("openmpi-5.0-ucx", {setting}).settings());
  CHECK(filed.notes().empty());
  CHECK(from_file(start + "cells = 8", {{"cells", "16"}}).messaging().geometry.cells == 16);
  CHECK(from_file(start + "bcast.knomial.radix = 8").select({bcast, 16, 1024}).ran().text() ==
        "knomial:radix=8");
}

TEST_CASE(
    "any rules are refused, choose an algorithm that they name, or leave the call to the included "
    "profile") {
  std::mt19937 random(1);
  const std::vector<std::string> pieces{"ranks=", "bytes=", "..",    "4",      "1K ",
                                        " ",      "!",      "cma ",  "->",     ",",
                                        "\n",     "chain",  "chain", "chain\n"};
  int accepted = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::string text;
    for (auto count = 1 + random() % 5; count > 0; --count)
      text += pieces[random() % pieces.size()];
    CAPTURE(text);
    refusal_of([&] {
      const Selection selection = with_bcast_rules(text).select({bcast, 4, 64});
      if (selection.ran().algorithm->name == "chain") {
        ++accepted;
      } else {
        REQUIRE(selection.ran() == with_bcast_rules("").select({bcast, 4, 64}).ran());
      }
    });
  }
  CHECK(accepted > 10);
}

TEST_CASE("another queue starts from its own sizes, whatever the order of the settings") {
  const Geometry geometry =
      library("openmpi-4.1", {{"cells", "8"}, {"queue", "nemesis"}}).messaging().geometry;
  CHECK(geometry.cells == 8);
  CHECK(geometry.cell_bytes == registry().queue("nemesis").geometry.cell_bytes);
  CHECK(library("openmpi-5.0-ucx", {{"queue", "slot_ring"}}).messaging().geometry.slots == 256);
  CHECK(library("mpich-4", {{"slots", "4"}}).notes() ==
        Notes{"slots=4 has no effect on the nemesis queue"});
}

TEST_CASE("the blocking eager limit follows the other unless it is set") {
  CHECK(library("openmpi-4.1-ucx", {{"eager_limit", "1K"}}).messaging().blocking_eager_limit ==
        kib);
  const Library both = library("shmsim", {{"blocking_eager_limit", "2K"}, {"eager_limit", "1K"}});
  CHECK(both.messaging().blocking_eager_limit == 2 * kib);
}

TEST_CASE("the libraries' variables are read as users type them") {
  const auto messaging = [](std::string_view name, const char* key, const char* value) {
    return library(name, {{key, value}}).messaging();
  };
  CHECK(!messaging("mvapich2-2.3", "MV2_SMP_USE_CMA", "0").cma);
  CHECK(messaging("mvapich2-2.3", "MV2_SMP_EAGERSIZE", "8K").eager_limit == 8 * kib - 31);
  CHECK(!messaging("openmpi-4.1", "OMPI_MCA_btl_vader_single_copy_mechanism", "none").cma);
  CHECK(messaging("openmpi-4.1", "btl_vader_single_copy_mechanism", "xpmem").xpmem);
  CHECK(messaging("openmpi-5.0", "OMPI_MCA_btl_vader_eager_limit", "8192").eager_limit == 8112);
  CHECK(messaging("openmpi-4.1-ucx", "UCX_RNDV_THRESH", "16k").blocking_eager_limit == 16383);
  CHECK(messaging("openmpi-4.1-ucx", "UCX_RNDV_THRESH", "0").eager_limit == 0);
  CHECK(messaging("openmpi-4.1-ucx", "UCX_RNDV_THRESH", "auto").eager_limit == 8248);
  CHECK(messaging("openmpi-5.0-ucx", "UCX_POSIX_FIFO_SIZE", "64").geometry.slots == 64);
  CHECK(messaging("mpich-4", "MPIR_CVAR_CH4_SHM_POSIX_IQUEUE_CELL_SIZE", "8192").eager_limit ==
        8112);
}

TEST_CASE("a variable's default is what the profile does anyway, and each of its words works") {
  for (const std::string_view name : profile_names()) {
    const Library plain = library(name);
    CHECK(plain.notes().empty());
    const Profile profile = built_in_profile(name);
    for (const auto& entry : profile.variables) {
      const Variable& variable = entry.second;
      CAPTURE(name, entry.first);
      for (const Variable::Word& word : variable.words) {
        CHECK_NOTHROW(library(name, {{entry.first, word.typed == "SIZE" ? "16" : word.typed}}));
      }
      if (variable.default_value.empty()) continue;
      CHECK(library(name, {{entry.first, variable.default_value}}).settings() == plain.settings());
    }
  }
}

TEST_CASE("Open MPI's variables force an algorithm, with a note on what the real one needs") {
  const Library forced = library("openmpi-4.1", {{"coll_tuned_bcast_algorithm_segmentsize", "1024"},
                                                 {"OMPI_MCA_coll_tuned_bcast_algorithm", "3"}});
  CHECK(forced.select({bcast, 16, mib}).ran().text() == "pipeline:segsize=1K");
  CHECK(forced.select({bcast, 16, mib}).steps[0].reason ==
        "OMPI_MCA_coll_tuned_bcast_algorithm=3 forces it");
  CHECK(forced.notes() == Notes{"OMPI_MCA_coll_tuned_bcast_algorithm=3 is followed here, but the "
                                "real openmpi-4.1 also needs coll_tuned_use_dynamic_rules=1"});

  const Library complete = library("openmpi-4.1", {{"coll_tuned_allgather_algorithm", "ring"},
                                                   {"coll_tuned_use_dynamic_rules", "true"}});
  CHECK(complete.notes().empty());
  CHECK(complete.select({allgather, 8, 4}).ran().text() == "ring");
  CHECK(complete.select({.collective = allgather, .ranks = 8, .blocks_vary = true}).ran().text() ==
        "linear");

  const Library unforced =
      library("openmpi-4.1", {{"coll_tuned_bcast_algorithm", "0"},
                              {"coll_tuned_bcast_algorithm_knomial_radix", "8"},
                              {"coll_tuned_bcast_algorithm_segmentsize", "64"}});
  CHECK(unforced.select({bcast, 16, 1024}).ran().text() == "knomial:radix=8");
  REQUIRE(unforced.notes().size() == 1);
  CHECK_THAT(unforced.notes()[0], Contains("segmentsize=64 has no effect"));
}

TEST_CASE("a library runs its own variant of an algorithm unless another is named") {
  const Library mpich = library("mpich-4", {{"MPICH_BCAST_INTRA_ALGORITHM", "binomial"}});
  CHECK(mpich.select({bcast, 4, 8}).ran().text() == "binomial:variant=mpich");
  CHECK_THAT(mpich.notes().at(0), Contains("also needs MPIR_CVAR_DEVICE_COLLECTIVES=none"));
  const Choice plain = registry().parse(gather, "binomial");
  const Choice named = registry().parse(gather, "binomial:variant=openmpi");
  CHECK(mpich.select({gather, 4, 8}, &plain).ran().text() == "binomial:variant=mpich");
  CHECK(mpich.select({gather, 4, 8}, &named).ran() == named);
}

TEST_CASE("a choice beyond what is known is marked as extrapolated") {
  const Library usual = library("mvapich2-2.3");
  CHECK(!usual.select({allreduce, 31, 8}).extrapolated);
  CHECK(usual.select({allreduce, 32, 8}).extrapolated);
  CHECK(usual.select({scan, 8, 8}).extrapolated);
  const Selection without =
      library("mvapich2-2.3", {{"MV2_USE_SHMEM_COLL", "0"}}).select({allreduce, 8, 8});
  CHECK(without.ran().algorithm->name == "recursive_doubling");
  CHECK(without.extrapolated);
}

TEST_CASE("warming up passes every threshold") {
  CHECK(library("openmpi-4.1").warm_up_calls() == 17);
  CHECK(library("mpich-4").warm_up_calls() == 5);
  CHECK(library("mpich-4", {{"MPIR_CVAR_POSIX_NUM_COLLS_THRESHOLD", "1"}})
            .calls_until_established() == 0);
}

TEST_CASE("MPICH over UCX has none of the device's shared memory, nor its variables") {
  CHECK(library("mpich-4").select({allreduce, 16, 8}).ran().algorithm->name == "release_gather");
  const Library ucx = library("mpich-4-ucx");
  CHECK(ucx.select({allreduce, 16, 8}).ran().algorithm->name == "recursive_doubling");
  CHECK(ucx.messaging().cma);
  CHECK(refusal("mpich-4-ucx", "MPICH_POSIX_NUM_COLLS_THRESHOLD", "1") ==
        "mpich-4-ucx does not read MPICH_POSIX_NUM_COLLS_THRESHOLD, so setting it changes nothing");
}

TEST_CASE("a variable of release_gather reaches all its collectives, which share a plan") {
  const Library mpich = library("mpich-4", {{"MPICH_BCAST_INTRANODE_NUM_CELLS", "8"}});
  for (const Collective collective : {barrier, bcast, reduce, allreduce}) {
    CHECK(mpich.select({collective, 4, 8}).ran().text() == "release_gather:bcast_cells=8");
  }
  CHECK_THAT(refusal("mpich-4", "MPICH_BCAST_INTRANODE_NUM_CELLS", "1"), Contains("is not from 2"));
  CHECK_THAT(refusal_of([] { from_file("include = 'mpich-4'\n[settings]\n'*.tre.radix' = 2"); }),
             Contains("names no algorithm's parameter"));
}

TEST_CASE("MPICH 5 has smaller cells, some at the receiver, and CMA from 8 KiB") {
  const Messaging messaging = library("mpich-5").messaging();
  CHECK(messaging.geometry.cell_bytes == 8 * kib);
  CHECK(messaging.geometry.receiver_cells);
  CHECK(messaging.cma);
  CHECK(messaging.eager_limit == 8 * kib - 1);
  CHECK(library("mpich-5").notes().empty());
  CHECK(library("shmsim", {{"receiver_cells", "on"}}).notes() ==
        Notes{"receiver_cells=on has no effect on the pair_ring queue"});
  CHECK_FALSE(library("mpich-5", {{"MPIR_CVAR_CH4_SHM_POSIX_TOPO_ENABLE", "0"}})
                  .messaging()
                  .geometry.receiver_cells);
}

TEST_CASE("Cray MPICH changes its algorithms at the limits of its variables") {
  const auto ran = [](Collective collective, std::size_t bytes, const std::vector<Setting>& set) {
    return library("cray-mpich-8", set).select({collective, 128, bytes}).ran().algorithm->name;
  };
  CHECK(ran(allreduce, 256, {}) == "release_gather");
  CHECK(ran(allreduce, 256, {{"MPICH_SHARED_MEM_COLL_OPT", "0"}}) == "nonoverlapping");
  CHECK(ran(allreduce, 256 * kib, {}) == "nonoverlapping");
  CHECK(ran(allreduce, 512 * kib, {}) == "rabenseifner");
  CHECK(ran(allgather, 2 * kib, {}) == "ring");
  CHECK(ran(allgather, 2 * kib, {{"MPICH_ALLGATHER_VSHORT_MSG", "8K"}}) == "linear");
  CHECK(ran(alltoall, 512, {}) == "modified_bruck");
  CHECK(ran(alltoall, 513, {}) == "scattered");
  CHECK_FALSE(library("cray-mpich-8", {{"MPICH_SMP_SINGLE_COPY_MODE", "CMA"}}).messaging().xpmem);
}

TEST_CASE("MVAPICH2 takes its sizes and tables from a machine that it recognises") {
  const auto on = [](std::string_view machine, const std::vector<Setting>& settings = {}) {
    Profile profile = built_in_profile("mvapich2-2.3");
    profile.adapt_to(machine);
    return Library(registry(), profile, settings);
  };
  CHECK(on("xeon-6126").messaging().eager_limit == 16 * kib - 31);
  CHECK(on("thunderx2").messaging().eager_limit == 8 * kib - 31);
  CHECK(on("thunderx2", {{"MV2_SMP_EAGERSIZE", "4K"}}).messaging().eager_limit == 4 * kib - 31);
  const Selection gathering = on("thunderx2").select({allgather, 64, 16});
  CHECK(gathering.ran().algorithm->name == "recursive_doubling");
  CHECK_FALSE(gathering.extrapolated);
  CHECK(on("thunderx2").select({barrier, 64}).ran().algorithm->name == "shm_flat");
  CHECK(on("thunderx2", {{"mv2_table", "default"}}).select({barrier, 64}).ran().algorithm->name ==
        "topo_aware_shm");
}

TEST_CASE("a user's file may turn a switch on for one machine") {
  Profile profile = parse_profile(
      "mine", "include = 'cray-mpich-8'\n[machines.ours]\nMPICH_ALLREDUCE_NO_SMP = true");
  profile.adapt_to("ours");
  CHECK(Library(registry(), profile).select({allreduce, 8, kib}).ran().algorithm->name ==
        "rabenseifner");
}

TEST_CASE("a wrong name is refused with the right one") {
  CHECK_THAT(refusal_of([] { library("openmpi-4"); }), Contains("did you mean 'openmpi-4.1'?"));
  CHECK_THAT(refusal("shmsim", "eager_limt", "1"), Contains("did you mean 'eager_limit'?"));
  CHECK_THAT(refusal("openmpi-4.1", "OMPI_MCA_coll_tuned_alreduce_algorithm", "1"),
             Contains("did you mean 'coll_tuned_allreduce_algorithm'?"));
  CHECK(refusal("mpich-4", "MV2_SMP_USE_CMA", "0") ==
        "MV2_SMP_USE_CMA is a variable of mvapich2-2.3, not of mpich-4");
  for (const char* name : {"mvapich2-2.3", "shmsim"}) {
    CHECK(refusal(name, "MV2_USE_SMP_CMA", "0") ==
          "mvapich2-2.3 does not read MV2_USE_SMP_CMA, so setting it changes nothing; the real "
          "variable is MV2_SMP_USE_CMA");
  }
}

TEST_CASE("a wrong value is refused with the setting that gave it") {
  CHECK_THAT(refusal("openmpi-4.1", "coll_tuned_allgather_algorithm", "7"),
             Contains("coll_tuned_allgather_algorithm: '7' is not a whole number from 0 to 6"));
  CHECK(refusal("openmpi-5.0", "coll_tuned_allgather_algorithm", "7") == "(accepted)");
  CHECK_THAT(refusal("openmpi-4.1", "coll_tuned_bcast_algorithm_knomial_radix", "1"),
             Contains("knomial_radix=1: knomial:radix: 1 is not from 2"));
  CHECK_THAT(refusal("openmpi-4.1", "btl_vader_eager_limit", "8"), Contains("least value, 56"));
  CHECK_THAT(refusal("shmsim", "queue", "lamprot"), Contains("did you mean 'lamport'?"));
  CHECK_THAT(refusal("shmsim", "send_cycles", "-1"), Contains("send_cycles=-1: -1 is not from 0"));
  CHECK_THAT(refusal("openmpi-4.1-ucx", "UCX_MM_FIFO_SIZE", "3"),
             Contains("UCX_MM_FIFO_SIZE=3: slots is 3, but must be a power of two"));
}

TEST_CASE("two names for one setting must agree") {
  CHECK_FALSE(library("mvapich2-2.3", {{"MV2_SMP_USE_CMA", "0"}, {"cma", "off"}}).messaging().cma);
  CHECK_THROWS_WITH(library("mvapich2-2.3", {{"MV2_SMP_USE_CMA", "0"}, {"cma", "on"}}),
                    "MV2_SMP_USE_CMA=0 and cma=on disagree about cma; give only one");
  const Setting ring{"coll_tuned_allreduce_algorithm", "ring"};
  CHECK_NOTHROW(library("openmpi-4.1", {ring, {"OMPI_MCA_" + ring.key, "4"}}));
  CHECK_THROWS_WITH(library("openmpi-4.1", {ring, {"OMPI_MCA_" + ring.key, "1"}}),
                    Contains("disagree about allreduce"));
}

}  // namespace shmsim::test
