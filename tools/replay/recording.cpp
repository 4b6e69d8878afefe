#include "shmsim/tools/replay/recording.hpp"

#include <fmt/ranges.h>
#include <sys/resource.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/tools/replay/scan.hpp"
#include "shmsim/trace/recording/checksums.hpp"
#include "shmsim/trace/recording/files.hpp"

namespace shmsim {
namespace {

void check_ranks(const recording::Definitions& definitions) {
  const std::size_t ranks = definitions.ranks.size();
  if (ranks > Recording::max_ranks) {
    throw InputError("it has {} ranks, and a replay takes at most {}", ranks, Recording::max_ranks);
  }
  for (const auto& members : definitions.comms) {
    if (members.empty() || std::ranges::max(members) >= ranks) {
      throw InputError("it lacks some of its ranks");
    }
  }
}

void note_archive_as_input(const std::filesystem::path& directory) {
  const auto [anchor, definitions, ranks, checksums] = recording::archive_paths(directory);
  for (const auto& file : {anchor, definitions, checksums}) note_input(file);
  std::error_code absent;
  for (const auto& file : std::filesystem::directory_iterator(ranks, absent)) note_input(file);
}

/// A replay keeps a file open for each rank.
void allow_many_files() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace

Collective recorded_collective(const Action& action) {
  const auto stored = static_cast<Collective>(action.operation);
  if (stored == Collective::reduce_scatter && !action.has(Action::blocks_vary)) {
    return Collective::reduce_scatter_block;
  }
  return stored == Collective::scan && action.has(Action::exclusive) ? Collective::exscan : stored;
}

std::size_t collective_bytes(const Action& action, int ranks) {
  switch (static_cast<Collective>(action.operation)) {
    // The root of an intercommunicator has no block of its own.
    case Collective::bcast:
    case Collective::reduce: return std::max(action.bytes, action.out_bytes);
    case Collective::gather: return action.bytes > 0 ? action.bytes : action.out_bytes / ranks;
    case Collective::scatter: return action.out_bytes > 0 ? action.out_bytes : action.bytes / ranks;
    case Collective::alltoall: return action.bytes / ranks;
    default: return action.bytes;
  }
}

Recording::Recording(const std::filesystem::path& from, int threads)
    : Recording(from, recording::read_checked_definitions(from), threads) {}

Recording::Recording(std::filesystem::path from, recording::Definitions its_definitions,
                     int threads)
    : directory(std::move(from)), definitions(std::move(its_definitions)) {
  blaming(directory.string(), [&] { check_ranks(definitions); });
  note_archive_as_input(directory);
  allow_many_files();
  scan_events(*this, threads);
}

bool Recording::has_memory_traffic() const {
  const auto is_measured = [](const Rank& rank) {
    return rank.memory_traffic.is_sampled() || rank.memory_traffic.is_counted();
  };
  return std::ranges::any_of(of_rank, is_measured) &&
         std::ranges::all_of(of_rank, [&](const Rank& rank) {
           return is_measured(rank) || rank.memory_traffic.is_brief();
         });
}

StretchTraffic Recording::memory_traffic() const {
  StretchTraffic all;
  for (const Rank& rank : of_rank) {
    const StretchTraffic own = rank.memory_traffic.total();
    all.moved_bytes += own.moved_bytes;
    all.touched_bytes = std::max(all.touched_bytes, own.touched_bytes);
  }
  return all;
}

std::string Recording::memory_traffic_line() const {
  if (!has_memory_traffic()) return {};
  const StretchTraffic all = memory_traffic();
  const double each = all.moved_bytes / ranks();
  const bool is_counted = std::ranges::any_of(
      of_rank, [](const Rank& rank) { return rank.memory_traffic.is_counted(); });
  return fmt::format(
      "By {}, a rank's computation moves {:.3f} GB, at {:.1f} GB/s, and a stretch of it touches up "
      "to {:.1f} MB\n",
      is_counted ? "hardware counters" : "sampled pages", each / 1e9,
      each / std::max(1.0, in_nanoseconds(computing)), all.touched_bytes / 1e6);
}

std::vector<std::string> Recording::notes() const {
  std::vector<std::string> texts;
  if (definitions.scorep) {
    texts.push_back(fmt::format(
        "a trace from Score-P lacks buffers, datatypes and the MPI library, so the default is {}; "
        "all wall time between calls counts as computation",
        definitions.library));
  }
  std::vector<std::string> counts;
  counts.reserve(unrecorded.size());
  for (const auto& [function, count] : unrecorded) {
    counts.push_back(fmt::format("{} of {}", count, function));
  }
  if (!counts.empty()) {
    texts.push_back(fmt::format("calls that are not recorded, and that a replay leaves out: {}",
                                fmt::join(counts, ", ")));
  }
  std::uint64_t foreign = 0;
  for (const auto& rank : definitions.ranks) foreign += rank.foreign_calls;
  if (foreign > 0) {
    texts.push_back(
        fmt::format("not recorded: {} from callbacks, or from other threads than the one "
                    "that started MPI",
                    counted(foreign, "call")));
  }
  const auto is_brief = [](const Rank& rank) { return rank.memory_traffic.is_brief(); };
  if (!has_memory_traffic() && !std::ranges::all_of(of_rank, is_brief)) {
    texts.emplace_back(
        "the memory traffic of the computation was not recorded; --traffic can state it");
  }
  if (off_core > std::max<Duration>(elapsed / 10, std::chrono::milliseconds(50))) {
    texts.push_back(
        fmt::format("without --pauses, a replay leaves out {:.2g} s between calls: sleep, I/O, "
                    "waiting for a core, and recording",
                    in_seconds(off_core)));
  }
  return texts;
}

}  // namespace shmsim
