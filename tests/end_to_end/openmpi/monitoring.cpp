#include "monitoring.hpp"

#include <bit>
#include <cstdlib>
#include <fstream>

#include <fmt/ranges.h>

#include "samples.hpp"
#include "shmsim/base/text.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace shmsim::test {
namespace {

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

Tally predict_rank(const Library& library, const Job& job, int rank) {
  Tally tally;
  for (const std::string_view name : job.collectives) {
    const auto collective = parse_enum<Collective>("collective", name, collective_names);
    for (const Sample& sample : samples(collective, job.ranks, job.room)) {
      const RankSteps recorder = record(library, sample, rank);
      for (const auto [peer, bytes] : recorder.sent) {
        count(tally, std::to_string(peer), "bytes", bytes);
        count(tally, std::to_string(peer), fmt::format("class {}", std::bit_width(bytes)), 1);
      }
    }
  }
  return tally;
}

}  // namespace

std::vector<Tally> monitor(const Job& job, const std::string& before) {
  const TemporaryDirectory directory;
  const std::string prefix = directory.path() / "sent";
  std::string options = job.settings.empty() ? "" : "--mca coll_tuned_use_dynamic_rules 1";
  for (const auto& [key, value] : job.settings) options += fmt::format(" --mca {} {}", key, value);
  const std::string command = fmt::format(
      "{}{} -n {} {} --mca pml ob1,monitoring "
      "--mca pml_monitoring_enable 1 --mca pml_monitoring_enable_output 3 "
      "--mca pml_monitoring_filename '{}' {} '{}' {} {}",
      before, mpirun, job.ranks, oversubscribed, prefix, options, SHMSIM_PROBE, job.room,
      fmt::join(job.collectives, " "));
  CAPTURE(command);
  REQUIRE(std::system(command.c_str()) == 0);

  std::vector<Tally> sent(job.ranks);
  for (int rank = 0; rank < job.ranks; ++rank)
    sent[rank] = read_monitoring(fmt::format("{}.{}.prof", prefix, rank));
  return sent;
}

std::vector<Tally> predict(const Library& library, const Job& job) {
  std::vector<Tally> sent(job.ranks);
  for (int rank = 0; rank < job.ranks; ++rank) sent[rank] = predict_rank(library, job, rank);
  return sent;
}

}  // namespace shmsim::test
