#include "shmsim/tools/replay/scan.hpp"

#include <atomic>
#include <bit>
#include <future>
#include <mutex>

#include "shmsim/base/errors.hpp"
#include "shmsim/native/cpus.hpp"
#include "shmsim/tools/replay/mpi_objects.hpp"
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

/// Reads one rank's events, and collects their statistics.
class RankScan {
 public:
  RankScan(const std::filesystem::path& directory, const recording::Definitions& definitions,
           int rank)
      : directory_(directory),
        definitions_(definitions),
        rank_(rank),
        sent_(definitions.ranks.size()),
        fetched_(definitions.ranks.size()) {}

  void run() {
    recording::Reader reader(directory_, definitions_, rank_);
    const recording::Definitions::Rank& defined = definitions_.ranks[rank_];
    own_.memory_traffic = TrafficProfile(defined.threads, defined.cache_bytes);
    for (; reader.read(event_); ++position_) {
      if (position_ == 0) begin_ = event_.left;
      in_mpi_ += event_.left - event_.entered;
      computing_ += event_.compute;
      own_.memory_traffic.add(event_);
      if (event_.unrecorded) ++unrecorded_[event_.function];
      for (const Action& action : event_.actions) note(action);
    }
  }

  /// The result does not depend on the order of the ranks.
  void add_to(Recording& whole) && {
    whole.of_rank[rank_] = std::move(own_);
    whole.calls += position_;
    whole.messages += messages_;
    const Duration elapsed = event_.entered - begin_;
    const Duration paused = elapsed - in_mpi_ - computing_;
    whole.elapsed = std::max(whole.elapsed, elapsed);
    whole.paused += paused / whole.ranks();
    whole.off_core = std::max(whole.off_core, paused);
    whole.in_mpi += in_mpi_ / whole.ranks();
    whole.computing += computing_ / whole.ranks();
    for (const auto& [function, count] : unrecorded_) {
      whole.unrecorded[definitions_.functions[function]] += count;
    }
    for (int peer = 0; peer < whole.ranks(); ++peer) {
      whole.traffic[rank_][peer] += static_cast<double>(sent_[peer]);
      whole.traffic[peer][rank_] += static_cast<double>(fetched_[peer]);
    }
    for (const auto& [call, sizes] : collectives_) {
      for (const std::size_t bytes : sizes) add_if_extreme(whole.collectives[call], bytes);
    }
    whole.in_place.merge(in_place_);
    whole.noncommutative.merge(noncommutative_);
    whole.made_in_advance.merge(made_in_advance_);
    whole.window_parts.merge(window_parts_);
  }

 private:
  void note(const Action& action) {
    note_buffer(action.address, action.bytes, action.layout);
    const auto groups = definitions_.groups(action.comm, rank_);
    if (definitions_.scorep && action.comm > definitions_.ranks.size()) {
      made_in_advance_.insert(action.comm);
    }
    switch (action.kind) {
      case Kind::start_send: started_[action.request] = position_; [[fallthrough]];
      case Kind::send:
        ++messages_;
        sent_[groups.remote[action.peer]] += action.bytes;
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
          made_in_advance_.insert(action.made);
        }
        break;
      case Kind::make_window:
        window_parts_[{action.made, rank_}] = {action.bytes, action.element_bytes};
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
      add_if_extreme(collectives_[{collective, size}], collective_bytes(action, size));
      if (action.has(Action::in_place)) in_place_.insert(collective);
      if (action.has(Action::noncommutative)) noncommutative_.insert(collective);
    }
    if (collective != Collective::alltoall) return;
    for (int to = 0; to < size; ++to) {
      const std::uint64_t bytes =
          action.has(Action::blocks_vary) ? event_.in_blocks[to] : action.bytes / size;
      if (std::cmp_not_equal(members[to], rank_)) sent_[members[to]] += bytes;
    }
  }

  void note_access(const Action& action, std::uint64_t target) {
    const bool fetches = static_cast<Action::Access>(action.operation) == Action::Access::get;
    (fetches ? fetched_ : sent_)[target] += action.bytes;
  }

  const std::filesystem::path& directory_;
  const recording::Definitions& definitions_;
  int rank_;
  Event event_;
  std::uint64_t position_ = 0;
  std::array<std::pair<std::uint64_t, std::uint64_t>, 64> recent_{};  // Ranges of chunks.
  // The event at which each request started.
  std::unordered_map<std::uint64_t, std::uint64_t> started_;

  Recording::Rank own_;
  recording::Nanoseconds begin_{};
  Duration in_mpi_{};
  Duration computing_{};
  std::uint64_t messages_ = 0;
  std::vector<std::uint64_t> sent_;                    // Bytes, by peer.
  std::vector<std::uint64_t> fetched_;                 // The same.
  std::map<std::uint32_t, std::uint64_t> unrecorded_;  // Calls, by function.
  decltype(Recording::collectives) collectives_;
  std::set<Collective> in_place_;
  std::set<Collective> noncommutative_;
  decltype(Recording::made_in_advance) made_in_advance_;
  decltype(Recording::window_parts) window_parts_;
};

}  // namespace

void scan_events(Recording& recorded, int threads) {
  // Each thread reserves address space for a heap of its own.
  constexpr int most_threads = 8;
  const int ranks = recorded.ranks();
  if (threads == 0) threads = static_cast<int>(native::Cpus::of_host().threads().size());
  recorded.of_rank.resize(ranks);
  recorded.traffic.assign(ranks, std::vector<double>(ranks));

  std::atomic<int> next_rank = 0;
  std::mutex mutex;
  std::vector<std::exception_ptr> failures(ranks);
  const auto scan_ranks = [&] {
    for (int rank = next_rank++; rank < ranks; rank = next_rank++) {
      try {
        RankScan scan(recorded.directory, recorded.definitions, rank);
        blaming(fmt::format("rank {}", rank), [&] { scan.run(); });
        const std::scoped_lock lock(mutex);
        std::move(scan).add_to(recorded);
      } catch (const std::exception&) {
        failures[rank] = std::current_exception();
        next_rank = ranks;
      }
    }
  };
  std::vector<std::future<void>> others(std::min({threads, ranks, most_threads}) - 1);
  for (std::future<void>& other : others) other = std::async(scan_ranks);
  scan_ranks();
  for (std::future<void>& other : others) other.get();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace shmsim
