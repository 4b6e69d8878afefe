// Records one call of a simulated job. Each rank says when it enters the call and when it leaves.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "shmsim/sim/observers/history.hpp"
#include "shmsim/sim/observers/line_statistics.hpp"

namespace shmsim::sim {

struct RemoteUse {
  double bytes = 0;
  double from_memory = 0;
};

/// Everything except the histories covers each rank only from its entry to its exit.
struct CallLog {
  template <class Value>
  using ByName = std::map<std::string, Value, std::less<>>;

  Instant first_entry() const;
  Instant last_exit() const;

  std::vector<History> histories;  ///< For each rank.
  LineStatistics lines;
  ByName<Duration> busy;     ///< The busy time of each link or lock.
  ByName<RemoteUse> remote;  ///< The use of remote pages in each allocation.
  std::map<Activity, std::size_t> moved_bytes;
};

class CallMonitor final : public Observer {
 public:
  /// This limits the histories to half a gigabyte. A longer call ends the simulation with a
  /// RunError.
  static constexpr std::size_t max_intervals = 64 * mib;

  /// Ranks 0 to `ranks` - 1 make the call. No other rank may communicate during it.
  explicit CallMonitor(int ranks);

  void enter(int rank, Instant now);
  void leave(int rank, Instant now);

  /// The log is complete once all ranks have left the call.
  CallLog& call_log() { return call_log_; }

  void spent(int rank, Activity activity, Instant from, Instant until, Cause cause) override;
  void accessed(const LineEvent& event) override;
  void moved(int rank, Activity activity, std::size_t bytes) override;
  void loaded(int rank, std::string_view resource, Duration busy) override;
  void used_remote_pages(int rank, std::string_view region, double bytes,
                         double from_memory) override;

 private:
  enum class Phase : std::uint8_t { before, inside, after };

  struct Store {
    Cause cause;
    Instant visible;
  };
  struct Rank {
    Phase phase = Phase::before;
    Store awaited;  ///< The pending store that the rank's latest loads had to wait for.
  };

  bool is_under_way() const { return entered_ > 0 && left_ < ranks_.size(); }
  Phase phase_of(int rank) const;
  Duration follow_stores(const LineEvent& event);

  CallLog call_log_;
  std::vector<Rank> ranks_;
  std::size_t entered_ = 0;
  std::size_t left_ = 0;
  std::size_t intervals_ = 0;
  std::unordered_map<std::uintptr_t, Store> last_stores_;  // By line number.
};

}  // namespace shmsim::sim
