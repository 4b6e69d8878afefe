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

class Coherence {
 public:
  Coherence(const Distances& distances, const MachineParameters& parameters);

  LineTransfer read(Line& line, int thread, Instant now) const {
    const Line::Sharer* copy = line.copy_of(thread);
    return copy != nullptr ? LineTransfer{now, std::max(now, copy->since)}
                           : fetch(line, thread, now);
  }

  /// Acquires the line for a store. The store stays invisible until `earlier`, when the core's
  /// earlier stores are complete.
  LineTransfer own(Line& line, int thread, Instant now, Instant earlier) {
    return line.owned_by(thread) ? keep(line, now, earlier) : take(line, thread, now, earlier);
  }
  /// Like `own`, for a line that the thread already owns.
  static LineTransfer keep(Line& line, Instant now, Instant earlier) {
    line.readable_at = line.writable_at = std::max({now, earlier, line.writable_at});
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

  LineTransfer take(Line& line, int thread, Instant now, Instant earlier);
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
