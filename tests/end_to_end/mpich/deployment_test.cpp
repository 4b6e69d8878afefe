// Checks that the real MPICH follows the file that `tune` writes, and the option that `place`
// prints. The sizes and peers of each rank's messages, in their order, tell which algorithm ran.
#include "support/deployment.hpp"

#include <fstream>
#include <iterator>

#include "end_to_end/openmpi/samples.hpp"
#include "support/files.hpp"

namespace shmsim::test {
namespace {

/// The messages of one rank, each as `BYTES>PEER`.
using Messages = std::vector<std::string>;

const std::string library = "mpich-4";
const std::string mpirun =
    "MPIEXEC_TIMEOUT=300 UCX_TLS=self,sm '" SHMSIM_MPIRUN "' -launcher fork -iface lo";
constexpr std::size_t room = 512 * kib;

std::vector<Messages> sent_under(const std::string& exports, const std::string& program,
                                 int ranks) {
  const TemporaryDirectory directory;
  const std::string prefix = directory.path() / "sent";
  const std::string command =
      fmt::format("{}SENT='{}' {} -n {} {}", exports, prefix, mpirun, ranks, program);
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

std::vector<Messages> predict(const TuningTable& table, Collective collective, int ranks) {
  const Library model = library_under(table, library, {{"MPIR_CVAR_DEVICE_COLLECTIVES", "none"}});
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

}  // namespace shmsim::test
