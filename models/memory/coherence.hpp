// Cache coherence for single lines: which threads hold a line, and how long it takes to read or own
// it.
//
// The latency of a transfer depends on the distance and, between L3s, also on the line's home.
// Reads of one line overlap, but a write waits for all earlier requests. Not modelled: eviction of
// these lines.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "shmsim/base/search.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/models/machine/parameters.hpp"
#include "shmsim/models/memory/distances.hpp"
#include "shmsim/models/memory/remote_reads.hpp"

namespace shmsim {

/// The bytes that a core can have in flight at once.
inline constexpr std::size_t in_flight_bytes = 16 * line_bytes;

/// A rank's registration as spinning on a line. sim/memory/poller.hpp defines it.
struct Watch;

struct Line {
  struct Sharer {
    Instant since;
    int thread;
  };
  using Sharers = boost::container::small_vector<Sharer, 2>;
  static constexpr int nobody = -1;

  alignas(std::uint64_t) std::array<std::byte, line_bytes> bytes{};
  /// Sorted by thread. The sharer nearest to any thread is then next to it in this order, and the
  /// farthest is at one of the ends.
  Sharers sharers;
  std::size_t index = -1;  ///< The line's index in its region, while a `Directory` tracks it.
  Instant readable_at;
  Instant writable_at;
  Instant taken_at;  ///< When the last store miss completed.
  Watch* watches = nullptr;
  /// The last writer, which supplies the line to other L3s. If there is none, memory does.
  std::int16_t writer = nobody;
  std::int16_t last_reader = nobody;
  std::int16_t home = 0;
  bool used = false;  ///< Written since it was set up.
  RemoteReads remote_reads;

  bool owned_by(int thread) const { return writer == thread && sharers.size() == 1; }

  const Sharer* copy_of(int thread) const {
    if (sharers.size() <= 2) {
      for (const Sharer& sharer : sharers) {
        if (sharer.thread == thread) return &sharer;
      }
      return nullptr;
    }
    const auto position = position_of(thread);
    return position != sharers.end() && position->thread == thread ? &*position : nullptr;
  }

  void add_sharer(int thread) {
    if (copy_of(thread) == nullptr) sharers.insert(position_of(thread), {{}, thread});
    last_reader = static_cast<std::int16_t>(thread);
  }

  void arrives(int thread, Instant at) {
    sharers[position_of(thread) - sharers.cbegin()].since = at;
  }

  Sharers::const_iterator position_of(int thread) const {
    return first_not(sharers, [&](const Sharer& sharer) { return sharer.thread < thread; });
  }
};

/// A request for a line queues until `start`, and completes at `done`.
struct LineTransfer {
  Instant start;
  Instant done;
  bool missed = false;
};

/// The position of a line relative to the core's last miss: unrelated, a few lines ahead, or the
/// other line of the same aligned pair.
enum class Adjacency : std::uint8_t { apart, ahead, pair };

/// The stores that one core has issued but that are not visible yet. They complete in order.
class StoreBuffer {
 public:
  explicit StoreBuffer(const MachineParameters& parameters)
      : serial_shares_{parameters.store_serial_share, parameters.store_ahead_share, 0},
        drain_share_(parameters.store_drain_share) {}

  Instant drained_at() const { return drained_at_; }

  /// How long a fence waits if it starts at `now`, which is before `drained_at`. A core requests a
  /// store's line before the store reaches the head of the buffer, so only a share of the wait
  /// remains.
  Duration time_to_drain(Instant now) const { return scaled(drained_at_ - now, drain_share_); }

  /// When a store miss that starts at `start` would complete, behind the misses in the buffer.
  Instant completion(Instant start, Duration latency,
                     Adjacency adjacency = Adjacency::apart) const {
    const double serial_share = serial_shares_[static_cast<std::size_t>(adjacency)];
    return std::max(start + latency, drained_at_ + scaled(latency, serial_share));
  }

  /// Adds a store miss. Returns the time at which the buffer had room for it.
  Instant post_miss(Instant done) {
    drained_at_ = std::max(drained_at_, done);
    return std::exchange(misses_[posted_++ % misses_.size()], drained_at_);
  }

 private:
  std::array<double, 3> serial_shares_;
  double drain_share_;
  // A real buffer has about fifty entries, which cover about eight lines.
  std::array<Instant, 8> misses_{};
  std::size_t posted_ = 0;
  Instant drained_at_;
};

class Coherence {
 public:
  Coherence(const Distances& distances, const MachineParameters& parameters);

  LineTransfer read(Line& line, int thread, Instant now) const {
    const Line::Sharer* copy = line.copy_of(thread);
    return copy != nullptr ? LineTransfer{now, std::max(now, copy->since)}
                           : fetch(line, thread, now);
  }

  /// Acquires the line for a store. The store stays invisible until those in `earlier` complete.
  LineTransfer own(Line& line, int thread, Instant now, const StoreBuffer& earlier,
                   Adjacency adjacency) {
    return line.owned_by(thread) ? keep(line, now, earlier)
                                 : take(line, thread, now, earlier, adjacency);
  }
  /// Like `own`, for a line that the thread already owns.
  static LineTransfer keep(Line& line, Instant now, const StoreBuffer& earlier) {
    line.readable_at = line.writable_at = std::max({now, earlier.drained_at(), line.writable_at});
    return {now, line.writable_at};
  }

  Duration latency(Level level) const { return line_latency_[static_cast<std::size_t>(level)]; }
  Duration memory_latency(Level level) const {
    return memory_latency_[static_cast<std::size_t>(level)];
  }

 private:
  /// The last request for ownership that one L3 sent out.
  struct Request {
    const Line* line = nullptr;
    Instant done;
  };

  LineTransfer take(Line& line, int thread, Instant now, const StoreBuffer& earlier,
                    Adjacency adjacency);
  Duration time_to_own(const Line& line, int thread) const;
  LineTransfer fetch(Line& line, int thread, Instant now) const;
  Duration delay_by_remote_readers(Line& line, const Location& reader) const;
  Duration latency_between(const Line& line, int thread, int other) const;

  const Distances& distances_;
  std::array<Duration, level_names.size()> line_latency_;
  std::array<Duration, level_names.size()> memory_latency_;
  Duration service_;
  Duration handover_;
  Duration remote_reader_delay_;
  double upgrade_share_;
  double queue_share_;
  std::vector<Request> requests_;
};

}  // namespace shmsim
