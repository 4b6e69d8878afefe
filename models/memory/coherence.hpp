// Single cache lines: who holds them, and what it takes to read or own one.
//
// A transfer costs a latency that depends on the distance, and on the line's home once it leaves an
// L3. Readers of one line follow each other closely; a writer waits for everyone before it.
// Not modelled: eviction of these lines.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "shmsim/base/units.hpp"
#include "shmsim/models/machine/parameters.hpp"
#include "shmsim/models/memory/geography.hpp"

namespace shmsim {

/// Whoever spins on a line. The simulator defines it.
struct Watch;

struct Line {
  struct Sharer {
    Instant since;
    int thread;
  };
  using Sharers = boost::container::small_vector<Sharer, 2>;
  static constexpr int nobody = -1;

  alignas(std::uint64_t) std::array<std::byte, line_bytes> bytes{};
  /// In thread order, in which the nearest to any thread is a neighbour and the farthest an end.
  Sharers sharers;
  std::size_t index = -1;  ///< In its region, while it is followed.
  Instant readable_at;
  Instant writable_at;
  Instant taken_at;  ///< When the last store miss was done.
  Watch* watches = nullptr;
  std::int16_t writer = nobody;  ///< Supplies other L3s. Without one, memory does.
  std::int16_t home = 0;
  bool used = false;  ///< Written since it was set up.

  bool owned_by(int thread) const { return writer == thread && sharers.size() == 1; }

  const Sharer* copy_of(int thread) const {
    if (sharers.size() <= 2) {
      for (const Sharer& sharer : sharers) {
        if (sharer.thread == thread) return &sharer;
      }
      return nullptr;
    }
    const auto place = place_of(thread);
    return place != sharers.end() && place->thread == thread ? &*place : nullptr;
  }

  void arrives(int thread, Instant at) { sharers[place_of(thread) - sharers.cbegin()].since = at; }

  Sharers::const_iterator place_of(int thread) const {
    return std::ranges::lower_bound(sharers, thread, {}, &Sharer::thread);
  }
};

/// A request for a line waits its turn until `start`, and is served at `done`.
struct LineTransfer {
  Instant start;
  Instant done;
  bool missed = false;
};

/// Where a line lies, as seen from that of the core's last miss.
enum class Nearness : std::uint8_t { apart, ahead, twin };

/// The stores of one core that have left it but are not visible yet. They complete in order.
class StoreBuffer {
 public:
  explicit StoreBuffer(const Parameters& parameters)
      : serial_shares_{parameters.store_serial_share, parameters.store_ahead_share, 0},
        drain_share_(parameters.store_drain_share) {}

  Instant drained_at() const { return drained_at_; }

  /// How long a fence waits, at a time before `drained_at`. A core asks for a store's line ahead of
  /// the store's turn, so part of the wait is over.
  Duration time_to_drain(Instant now) const { return scaled(drained_at_ - now, drain_share_); }

  /// When a miss that starts at `start` would be done, behind those that are posted.
  Instant completion(Instant start, Duration latency, Nearness nearness = Nearness::apart) const {
    const double serial_share = serial_shares_[static_cast<std::size_t>(nearness)];
    return std::max(start + latency, drained_at_ + scaled(latency, serial_share));
  }

  /// Returns when there was room for the store.
  Instant post_miss(Instant done) {
    drained_at_ = std::max(drained_at_, done);
    return std::exchange(misses_[posted_++ % misses_.size()], drained_at_);
  }

 private:
  std::array<double, 3> serial_shares_;
  double drain_share_;
  std::array<Instant, 8> misses_{};  // Some fifty entries of a real buffer fill about eight lines.
  std::size_t posted_ = 0;
  Instant drained_at_;
};

class Coherence {
 public:
  Coherence(const Geography& geography, const Parameters& parameters);

  LineTransfer read(Line& line, int thread, Instant now) const {
    const Line::Sharer* copy = line.copy_of(thread);
    return copy != nullptr ? LineTransfer{now, std::max(now, copy->since)}
                           : fetch(line, thread, now);
  }

  /// Takes the line for a store, which stays invisible until those in `earlier` are done.
  LineTransfer own(Line& line, int thread, Instant now, const StoreBuffer& earlier,
                   Nearness nearness) {
    return line.owned_by(thread) ? keep(line, now, earlier)
                                 : take(line, thread, now, earlier, nearness);
  }
  /// The same for a line that the thread owns already.
  static LineTransfer keep(Line& line, Instant now, const StoreBuffer& earlier) {
    line.readable_at = line.writable_at = std::max({now, earlier.drained_at(), line.writable_at});
    return {now, line.writable_at};
  }

  Duration latency(Level level) const { return line_latency_[static_cast<std::size_t>(level)]; }
  Duration memory_latency(Level level) const {
    return memory_latency_[static_cast<std::size_t>(level)];
  }

 private:
  /// The last request for ownership that left an L3.
  struct Request {
    const Line* line = nullptr;
    Instant done;
  };

  LineTransfer take(Line& line, int thread, Instant now, const StoreBuffer& earlier,
                    Nearness nearness);
  Duration time_to_own(const Line& line, int thread) const;
  LineTransfer fetch(Line& line, int thread, Instant now) const;
  Duration latency_between(const Line& line, int thread, int other) const;

  const Geography& geography_;
  std::array<Duration, level_names.size()> line_latency_;
  std::array<Duration, level_names.size()> memory_latency_;
  Duration service_;
  Duration handover_;
  double upgrade_share_;
  double queue_share_;
  std::vector<Request> requests_;
};

}  // namespace shmsim
