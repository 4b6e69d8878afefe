#include "shmsim/tools/replay/recording.hpp"

#include <bit>

#include <fmt/ranges.h>
#include <sys/resource.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/tools/replay/mpi_objects.hpp"
#include "shmsim/trace/recording/checksums.hpp"
#include "shmsim/trace/recording/files.hpp"
#include "shmsim/trace/recording/reader.hpp"

namespace shmsim {
namespace {

using Kind = Action::Kind;

/// Adds a size, but keeps only the smallest and the largest within each power of two.
void add_if_extreme(std::set<std::size_t>& sizes, std::size_t bytes) {
  if (!sizes.insert(bytes).second || bytes == 0) return;
  const auto first = sizes.lower_bound(std::bit_floor(bytes));
  if (std::distance(first, sizes.lower_bound(2 * std::bit_floor(bytes))) > 2) {
    sizes.erase(std::next(first));
  }
}

/// Reads one rank's events, and adds their statistics to the recording's.
class RankScan {
 public:
  RankScan(Recording& whole, int rank) : whole_(whole), own_(whole.of_rank[rank]), rank_(rank) {}

  void run() {
    recording::Reader reader(whole_.directory, whole_.definitions, rank_);
    const recording::Definitions::Rank& defined = whole_.definitions.ranks[rank_];
    own_.memory_traffic = TrafficProfile(defined.threads, defined.cache_bytes);
    recording::Nanoseconds begin{};
    recording::Nanoseconds in_mpi{};
    recording::Nanoseconds computing{};
    for (; reader.read(event_); ++position_) {
      if (position_ == 0) begin = event_.left;
      in_mpi += event_.left - event_.entered;
      computing += event_.compute;
      own_.memory_traffic.add(event_);
      if (event_.unrecorded) ++whole_.unrecorded[whole_.definitions.functions[event_.function]];
      for (const Action& action : event_.actions) note(action);
    }
    whole_.calls += position_;
    whole_.elapsed = std::max<Duration>(whole_.elapsed, event_.entered - begin);
    const Duration paused = event_.entered - begin - in_mpi - computing;
    whole_.paused += paused / whole_.ranks();
    whole_.off_core = std::max(whole_.off_core, paused);
    whole_.in_mpi += Duration(in_mpi) / whole_.ranks();
    whole_.computing += Duration(computing) / whole_.ranks();
  }

 private:
  void note(const Action& action) {
    note_buffer(action.address, action.bytes, action.layout);
    const auto groups = whole_.definitions.groups(action.comm, rank_);
    if (whole_.definitions.scorep && std::cmp_greater(action.comm, whole_.ranks())) {
      whole_.made_in_advance.insert(action.comm);
    }
    switch (action.kind) {
      case Kind::start_send: started_[action.request] = position_; [[fallthrough]];
      case Kind::send:
        ++whole_.messages;
        whole_.traffic[rank_][groups.remote[action.peer]] += static_cast<double>(action.bytes);
        break;
      case Kind::start_receive: started_[action.request] = position_; break;
      case Kind::end_send:
      case Kind::end_receive:
      case Kind::cancel: note_end(action); break;
      case Kind::start_collective: started_[action.request] = position_; [[fallthrough]];
      case Kind::collective: note_collective(action, groups); break;
      case Kind::end_collective:
        note_end(action);
        if (is_outcome(action)) note_collective(action, groups);
        break;
      case Kind::make_comm:
        if (action.made != recording::none &&
            static_cast<Action::Creation>(action.operation) >= Action::Creation::create_group) {
          whole_.made_in_advance.insert(action.made);
        }
        break;
      case Kind::make_window:
        whole_.window_parts[{action.made, rank_}] = {action.bytes, action.element_bytes};
        break;
      case Kind::access: note_access(action, groups.remote[action.peer]); break;
      default: break;
    }
  }

  void note_buffer(std::uint64_t address, std::uint64_t data, recording::BlockLayout layout) {
    const std::uint64_t bytes = std::max(data, layout.footprint(data));
    if (bytes > ReplayBuffers::max_bytes) throw InputError("a buffer has {} bytes", bytes);
    if (address == 0 || bytes == 0) return;
    const std::pair range(address / Recording::chunk_bytes,
                          (address + bytes - 1) / Recording::chunk_bytes);
    // Most buffers are used again and again.
    if (std::exchange(recent_[range.first % recent_.size()], range) == range) return;
    for (auto chunk = range.first; chunk <= range.second; ++chunk) own_.chunks.insert(chunk);
  }

  void note_end(const Action& action) {
    const auto start = started_.extract(action.request);
    if (!start) throw InputError("a request ends that has not begun");
    if (is_outcome(action) && position_ - start.mapped() >= Recording::look_ahead) {
      own_.distant_outcomes[action.request] = action;
    }
  }

  void note_collective(const Action& action, const recording::Definitions::Groups& groups) {
    note_buffer(action.out_address, action.out_bytes, action.out_layout);
    const std::span members = groups.remote;
    const Collective collective = recorded_collective(action);
    const int size = static_cast<int>(members.size());
    // The libraries select algorithms for the other vector variants by separate tables.
    const bool tunable =
        !action.has(Action::blocks_vary) || collective == Collective::reduce_scatter;
    if (action.kind == Kind::collective && size > 1 && tunable && !groups.is_inter()) {
      add_if_extreme(whole_.collectives[{collective, size}], collective_bytes(action, size));
    }
    if (collective != Collective::alltoall) return;
    for (int to = 0; to < size; ++to) {
      const std::uint64_t bytes =
          action.has(Action::blocks_vary) ? event_.in_blocks[to] : action.bytes / size;
      if (std::cmp_not_equal(members[to], rank_)) {
        whole_.traffic[rank_][members[to]] += static_cast<double>(bytes);
      }
    }
  }

  void note_access(const Action& action, std::uint64_t target) {
    const bool fetches = static_cast<Action::Access>(action.operation) == Action::Access::get;
    (fetches ? whole_.traffic[target][rank_] : whole_.traffic[rank_][target]) +=
        static_cast<double>(action.bytes);
  }

  Recording& whole_;
  Recording::Rank& own_;
  int rank_;
  Event event_;
  std::uint64_t position_ = 0;
  std::array<std::pair<std::uint64_t, std::uint64_t>, 64> recent_{};  // Ranges of chunks.
  // The event at which each request started.
  std::unordered_map<std::uint64_t, std::uint64_t> started_;
};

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

Recording::Recording(const std::filesystem::path& from)
    : Recording(from, recording::read_checked_definitions(from)) {}

Recording::Recording(std::filesystem::path from, recording::Definitions its_definitions)
    : directory(std::move(from)), definitions(std::move(its_definitions)) {
  blaming(directory.string(), [&] { check_ranks(definitions); });
  note_archive_as_input(directory);
  allow_many_files();
  of_rank.resize(ranks());
  traffic.assign(ranks(), std::vector<double>(ranks()));
  for (int rank = 0; rank < ranks(); ++rank) {
    blaming(fmt::format("rank {}", rank), [&] { RankScan(*this, rank).run(); });
  }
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
