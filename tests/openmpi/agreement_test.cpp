// Does the profile openmpi-4.1 send what the real Open MPI 4.1 sends? Its pml/monitoring counts,
// for each pair of ranks, the bytes and the messages of each size class. So do we.
//
// The environment variable RANKS, such as `12,13,16`, gives other rank counts.
#include <bit>
#include <cstdlib>
#include <fstream>
#include <map>

#include <catch2/catch.hpp>
#include <fmt/format.h>

#include "samples.hpp"
#include "shmsim/algorithms/collectives/message_algorithms.hpp"
#include "shmsim/base/text.hpp"
#include "support/files.hpp"

namespace shmsim::test {
namespace {

struct Job {
  int ranks;
  std::size_t room;
  std::vector<std::string_view> collectives;
  std::vector<Setting> settings;
};

/// By peer and by class, which is the number of bits in a message's size.
using Tally = std::map<std::string, std::size_t>;

void count(Tally& tally, std::string_view peer, std::string_view what, std::size_t amount) {
  if (amount > 0) tally[fmt::format("to {}: {}", peer, what)] += amount;
}

/// A line is `E`, sender, peer, "N bytes", "N msgs sent" and a histogram, between tabs.
Tally read_monitoring(const std::string& path) {
  std::ifstream file(path);
  REQUIRE(file.is_open());
  Tally tally;
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string_view> fields = split(line, '\t');
    if (fields[0] != "E") continue;
    count(tally, fields[2], "bytes", parse_size(split(fields[3], ' ')[0]));
    std::size_t bits = 0;
    for (const std::string_view messages : split(fields[5], ',')) {
      count(tally, fields[2], fmt::format("class {}", bits++), parse_size(messages));
    }
  }
  return tally;
}

Tally predict(const Library& library, const Job& job, int rank) {
  Tally tally;
  for (const std::string_view name : job.collectives) {
    const auto collective = parse_enum<Collective>("collective", name, collective_names);
    for (const Sample& sample : samples(collective, job.ranks, job.room)) {
      const Recorder recorder = record(library, sample, rank);
      for (const auto [peer, bytes] : recorder.sent) {
        count(tally, std::to_string(peer), "bytes", bytes);
        count(tally, std::to_string(peer), fmt::format("class {}", std::bit_width(bytes)), 1);
      }
    }
  }
  return tally;
}

void check_agreement(const Job& job) {
  const TemporaryDirectory directory;
  const std::string prefix = directory.path() / "sent";
  std::string options = job.settings.empty() ? "" : "--mca coll_tuned_use_dynamic_rules 1";
  for (const auto& [key, value] : job.settings) options += fmt::format(" --mca {} {}", key, value);
  const std::string command = fmt::format(
      "'{}' -n {} --allow-run-as-root --oversubscribe --bind-to none --timeout 300 "
      "--mca mpi_yield_when_idle 1 --mca oob_tcp_if_include lo --mca pml ob1,monitoring "
      "--mca btl self,vader --mca btl_vader_single_copy_mechanism none "
      "--mca pml_monitoring_enable 1 --mca pml_monitoring_enable_output 3 "
      "--mca pml_monitoring_filename '{}' {} '{}' {} {}",
      SHMSIM_MPIRUN, job.ranks, prefix, options, SHMSIM_PROBE, job.room,
      fmt::join(job.collectives, " "));
  CAPTURE(command);
  REQUIRE(std::system(command.c_str()) == 0);

  Registry registry;
  add_message_algorithms(registry);
  const Library library(registry, "openmpi-4.1", job.settings);
  for (int rank = 0; rank < job.ranks; ++rank) {
    CAPTURE(rank);
    REQUIRE(read_monitoring(fmt::format("{}.{}.prof", prefix, rank)) ==
            predict(library, job, rank));
  }
}

std::vector<int> rank_counts() {
  const char* asked = std::getenv("RANKS");
  std::vector<int> counts;
  for (const std::string_view count : split(asked != nullptr ? asked : "2,7", ',')) {
    counts.push_back(static_cast<int>(parse_integer(count, 2, 512)));
  }
  return counts;
}

}  // namespace

TEST_CASE("Open MPI runs the algorithms that its profile selects") {
  const int ranks = GENERATE(from_range(rank_counts()));
  const std::string_view collective = GENERATE(from_range(collective_names));
  check_agreement({ranks, 4 * mib, {collective}});
}

TEST_CASE("each algorithm sends what Open MPI's does when it is forced") {
  const int ranks = GENERATE(from_range(rank_counts()));
  const int id = GENERATE(range(1, 10));
  const bool segmented = GENERATE(false, true);
  const Profile profile = built_in_profile("openmpi-4.1");
  Job job{ranks, 4 * kib * ranks};
  for (const std::string_view collective : collective_names) {
    const std::string variable = fmt::format("coll_tuned_{}_algorithm", collective);
    const std::vector<Variable::Word>& algorithms = profile.variables.at(variable).words;
    if (id >= std::ssize(algorithms) || (algorithms[id].typed == "two_proc" && ranks > 2)) continue;
    if (segmented && !profile.variables.contains(variable + "_segmentsize")) continue;
    job.collectives.push_back(collective);
    job.settings.push_back({variable, std::to_string(id)});
    if (segmented) job.settings.push_back({variable + "_segmentsize", "100"});
  }
  check_agreement(job);
}

}  // namespace shmsim::test
