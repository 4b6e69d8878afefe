// Checks that the real MPICH follows the file that `tune` writes, and the option that `place`
// prints. The sizes and peers of each rank's messages, in their order, tell which algorithm ran.
#include "support/deployment.hpp"

#include <fstream>
#include <iterator>

#include "end_to_end/openmpi/samples.hpp"
#include "shmsim/algorithms/collectives/shared/release_gather_trees.hpp"
#include "shmsim/trace/recording/library_version.hpp"
#include "support/files.hpp"

namespace shmsim::test {
namespace {

/// The messages of one rank, each as `BYTES>PEER`.
using Messages = std::vector<std::string>;

const std::string library = "mpich-4";
const std::string mpirun =
    "MPIEXEC_TIMEOUT=300 UCX_TLS=self,sm '" SHMSIM_MPIRUN "' -launcher fork -iface lo";
constexpr std::size_t room = 512 * kib;

std::vector<Messages> sent_under(const std::string& exports, const std::string& program, int ranks,
                                 const std::string& launcher = mpirun) {
  const TemporaryDirectory directory;
  const std::string prefix = directory.path() / "sent";
  const std::string command =
      fmt::format("{}SENT='{}' {} -n {} {}", exports, prefix, launcher, ranks, program);
  CAPTURE(command);
  REQUIRE(std::system(command.c_str()) == 0);
  std::vector<Messages> sent;
  for (int rank = 0; rank < ranks; ++rank) {
    std::ifstream lines(fmt::format("{}.{}", prefix, rank));
    sent.emplace_back(std::istream_iterator<std::string>(lines),
                      std::istream_iterator<std::string>());
  }
  return sent;
}

std::vector<Messages> sent_by(const std::string& program, int ranks, const TuningTable& table) {
  const TemporaryDirectory directory;
  return sent_under(export_line(table, library, directory), program, ranks);
}

void add_sent(const Library& model, const Sample& sample, int rank, Messages& sent) {
  for (const auto [peer, bytes] : record(model, sample, rank).sent) {
    if (bytes > 0) sent.push_back(fmt::format("{}>{}", bytes, peer));
  }
}

/// Adds the message between the root and rank 0 that MPICH's device sends, and that profiles leave
/// out.
void add_relayed(const Library& model, Sample sample, int rank, Messages& sent) {
  const bool before =
      sample.collective == Collective::bcast && (sample.ranks < 8 || sample.bytes < 12 * kib);
  const bool after = sample.collective == Collective::reduce && sample.bytes > 2 * kib;
  const int root = before || after ? std::exchange(sample.root, 0) : 0;
  if (before && root != 0 && rank == root) sent.push_back(fmt::format("{}>0", sample.bytes));
  add_sent(model, sample, rank, sent);
  if (after && root != 0 && rank == 0) sent.push_back(fmt::format("{}>{}", sample.bytes, root));
}

std::vector<Messages> predict(const TuningTable& table, Collective collective, int ranks,
                              const std::string& profile = library) {
  const Library model = library_under(table, profile, {{"MPIR_CVAR_DEVICE_COLLECTIVES", "none"}});
  std::vector<Messages> sent(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    for (const Sample& sample : samples(collective, ranks, room)) {
      add_sent(model, sample, rank, sent[rank]);
    }
  }
  return sent;
}

/// A message of a derived type shows as one element, so only its peer counts.
bool agree(const std::vector<Messages>& sent, const std::vector<Messages>& predicted) {
  const auto same = [](const std::string& real, const std::string& ours) {
    return real.starts_with("1>") ? ours.ends_with(real.substr(1)) : real == ours;
  };
  return std::ranges::equal(sent, predicted, [&](const Messages& real, const Messages& ours) {
    return std::ranges::equal(real, ours, same);
  });
}

/// Returns the number of collectives for which the table differs from MPICH's default.
int check_follows(const TuningTable& table, int ranks) {
  int changed = 0;
  for (const auto& [collective, bands] : table.bands) {
    const std::string_view name = name_of(collective, collective_names);
    CAPTURE(name, ranks);
    const std::vector<Messages> sent =
        sent_by(fmt::format("'{}' {} {}", SHMSIM_PROBE, room, name), ranks, table);
    CHECK(agree(sent, predict(table, collective, ranks)));
    if (!agree(sent, predict({}, collective, ranks))) ++changed;
  }
  return changed;
}

/// The output of the program that draws legal calls at random, on 4 ranks. ucx_spy.cpp makes the
/// ranks yield their cores.
std::string random_calls(const std::string& exports, const TemporaryDirectory& directory) {
  return output_of(fmt::format("{}SENT='{}' {} -n 4 env LD_PRELOAD='{}' '{}' 1 1000 --max-bytes "
                               "131072 2>&1; true",
                               exports, (directory.path() / "sent").string(), mpirun,
                               SHMSIM_UCX_SPY, SHMSIM_RANDOM_CALLS))
      .value_or("");
}

/// The MPICH under the folder that MPICH_PREFIX names, built as conda-forge builds it: with its own
/// shared memory, and UCX between nodes. It has the ABI for which the programs were compiled.
class OtherMpich {
 public:
  OtherMpich() {
    const char* given = std::getenv("MPICH_PREFIX");
    if (given == nullptr) FAIL("MPICH_PREFIX is not set");
    const std::filesystem::path prefix = std::filesystem::absolute(given);
    create_symlink(prefix / "lib/libmpi.so.12", links_.path() / "libmpich.so.12");
    launcher = fmt::format(
        "MPIEXEC_TIMEOUT=300 UCX_TLS=self,sm MPIR_CVAR_CH4_NETMOD=ucx "
        "LD_LIBRARY_PATH='{0}:{1}/lib' "
        "'{1}/bin/mpiexec' -launcher fork -iface lo",
        links_.path().string(), prefix.string());
    profile = recording::nearest_profile(
        output_of(shell_word((prefix / "bin/mpichversion").string())).value(), "");
  }

  std::string launcher;
  std::string profile;

 private:
  TemporaryDirectory links_;
};

}  // namespace

TEST_CASE("MPICH runs the algorithms that tune has chosen") {
  CHECK(check_follows(tuned_table(library, 5), 5) > 0);
}

TEST_CASE("MPICH runs each algorithm that a file names, and only on the ranks that it names") {
  const TuningTable table = table_of_everything(library, 4);
  CHECK(check_follows(table, 4) == 7);
  CHECK(check_follows(table, 3) == 0);
}

TEST_CASE("under a tuned file, MPICH still makes the calls that were not tuned") {
  const int ranks = GENERATE(4, 5);
  CHECK_FALSE(
      sent_by("'" SHMSIM_UNTUNED "'", ranks, table_of_everything(library, 4)).front().empty());
}

TEST_CASE("MPICH over UCX sends the messages of its profile") {
  const int ranks = GENERATE(3, 8);
  const auto collective =
      static_cast<Collective>(GENERATE(range(std::size_t{0}, collective_names.size())));
  const std::string_view name = name_of(collective, collective_names);
  CAPTURE(name, ranks);
  const Library profile(registry(), "mpich-4-ucx");
  std::vector<Messages> predicted(ranks);
  for (const Sample& sample : samples(collective, ranks, room)) {
    for (int rank = 0; rank < ranks; ++rank) add_relayed(profile, sample, rank, predicted[rank]);
  }
  const std::vector<Messages> sent =
      sent_under("", fmt::format("'{}' {} {}", SHMSIM_PROBE, room, name), ranks);
  CHECK(agree(sent, predicted));
}

TEST_CASE("MPICH and shmsim make the same choices under a user's own tree") {
  const auto [name, branch] = GENERATE(table<std::string, std::string>({
      // The device passes short bcasts on with the communicator of the node.
      {"bcast", R"("comm_hierarchy=parent": {"algorithm=MPIR_Bcast_intra_binomial": {}},
                   "comm_hierarchy=any": {"algorithm=MPIR_Bcast_intra_scatter_ring_allgather": {}})"},
      // `comm_size<` is strict only above all tests of the call.
      {"alltoall", R"("comm_size<4": {"algorithm=MPIR_Alltoall_intra_scattered": {}},
                      "comm_size=any": {"avg_msg_size < 1024": {
                         "comm_size<4": {"algorithm=MPIR_Alltoall_intra_brucks": {}},
                         "comm_size=any": {"algorithm=MPIR_Alltoall_intra_scattered": {}}},
                       "avg_msg_size=any": {"algorithm=MPIR_Alltoall_intra_pairwise": {}}})"},
      {"reduce_scatter_block",
       R"("count<=64": {"algorithm=MPIR_Reduce_scatter_block_intra_pairwise": {}},
          "total_msg_size<16384": {"algorithm=MPIR_Reduce_scatter_block_intra_recursive_doubling": {}},
          "total_msg_size=any": {"algorithm=MPIR_Reduce_scatter_block_intra_recursive_halving": {}})"},
  }));
  CAPTURE(name);
  // The branch goes before the one that the usual tree has, which is then never reached.
  std::string tree = rule_format_of(built_in_profile(library))->write({});
  const std::string key = fmt::format(R"("collective={}": {{)", name);
  tree.insert(tree.find(key) + key.size(), fmt::format(R"("comm_size<=64": {{{}}},)", branch));
  const TemporaryDirectory directory;
  const Setting file{"MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE", directory.write("tree", tree)};

  const int ranks = 4;
  const auto predicted = [&, collective = collective_of(name).value()](const Library& model) {
    std::vector<Messages> sent(ranks);
    for (const Sample& sample : samples(collective, ranks, room)) {
      for (int rank = 0; rank < ranks; ++rank) add_relayed(model, sample, rank, sent[rank]);
    }
    return sent;
  };
  const std::vector<Messages> sent =
      sent_under(fmt::format("{}='{}' ", file.key, file.value),
                 fmt::format("'{}' {} {}", SHMSIM_PROBE, room, name), ranks);
  CHECK(agree(sent, predicted(Library(registry(), "mpich-4-ucx", {file}))));
  CHECK_FALSE(agree(sent, predicted(Library(registry(), "mpich-4-ucx"))));
}

TEST_CASE("MPICH over UCX turns to CMA where its profile does, and puts by messages") {
  const Library profile(registry(), "mpich-4-ucx");
  const Messaging& messaging = profile.messaging();
  const TemporaryDirectory directory;
  CHECK(output_of(fmt::format("cd '{}' && {} -n 2 '{}' {} {} {} {}", directory.path().string(),
                              mpirun, SHMSIM_PATHS, messaging.blocking_eager_limit,
                              messaging.blocking_eager_limit + 1, messaging.cma_chunk,
                              messaging.cma_chunk + 1)) == "0 1 1 2 message\n");
  CHECK(profile.one_sided().conditions[0].includes({rma::PathCondition::never}));
}

TEST_CASE("random legal calls are right under the tree that tune writes by default") {
  const TemporaryDirectory directory;
  CHECK_THAT(random_calls(export_line_by_default("mpich-4-ucx", directory), directory),
             all_right());
}

TEST_CASE("random legal calls are right under each algorithm that needs no assumption") {
  const TemporaryDirectory directory;
  const TuningTable table = table_of_everything(library, 4, {});
  CHECK_THAT(random_calls(export_line(table, library, directory), directory), all_right());
}

// These tests run only when they are named, since they need a second MPICH, of 4.3 or later.

// Its shared memory cannot be intercepted, so each rank is made to treat the others as remote.
TEST_CASE("another MPICH sends the messages of its profile, with and without a file", "[.other]") {
  const OtherMpich real;
  const auto [ranks, tuned] = GENERATE(table<int, bool>({{3, false}, {8, false}, {4, true}}));
  const TuningTable rules = tuned ? table_of_everything(real.profile, ranks) : TuningTable();
  const TemporaryDirectory directory;
  for (std::size_t index = 0; index < collective_names.size(); ++index) {
    const auto collective = static_cast<Collective>(index);
    // Between nodes, the barrier sends no byte, and a scan has other steps.
    if (collective == Collective::barrier || collective == Collective::scan) continue;
    CAPTURE(real.profile, collective_names[index], ranks, tuned);
    const std::string exports = (tuned ? export_line(rules, real.profile, directory) : "") +
                                "MPIR_CVAR_NOLOCAL=1 MPIR_CVAR_DEVICE_COLLECTIVES=none ";
    const std::string probe =
        fmt::format("'{}' {} {}", SHMSIM_PROBE, room, collective_names[index]);
    CHECK(agree(sent_under(exports, probe, ranks, real.launcher),
                predict(rules, collective, ranks, real.profile)));
  }
}

TEST_CASE("another MPICH combines along the trees of its profile", "[.other]") {
  const OtherMpich real;
  const int ranks = 7;
  const Library model(registry(), real.profile,
                      {{"MPIR_CVAR_REDUCE_INTRANODE_TREE_KVAL_LARGE", "2"}});
  const Choice choice = model.select({Collective::allreduce, ranks, kib}).ran();
  std::vector<Messages> predicted(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    RankSteps unused;
    LoggingEndpoint endpoint(rank, ranks, unused);
    const collectives::ReleaseGatherTrees trees(Comm(endpoint, model), choice.arguments);
    // The last call takes two cells, the shorter one first.
    for (const std::size_t bytes : {2 * kib, 2 * kib + 4, kib, 8 * kib}) {
      for (const int child : trees.for_reduce(bytes).children) {
        predicted[rank].push_back(fmt::format("{}>{}", bytes, child));
      }
    }
  }
  CHECK(sent_under("MPIR_CVAR_POSIX_NUM_COLLS_THRESHOLD=1 ", "'" SHMSIM_OPERANDS "' 2K 2052 9K",
                   ranks, real.launcher) == predicted);
}

TEST_CASE("another MPICH turns to CMA where its profile does, and puts directly", "[.other]") {
  const OtherMpich real;
  const Messaging messaging = Library(registry(), real.profile).messaging();
  const TemporaryDirectory directory;
  CHECK(output_of(fmt::format("cd '{}' && {} -n 2 '{}' {} {} 1M", directory.path().string(),
                              real.launcher, SHMSIM_PATHS, messaging.eager_limit,
                              messaging.eager_limit + 1)) ==
        (messaging.cma ? "0 1 1 direct\n" : "0 0 0 direct\n"));
}

}  // namespace shmsim::test
