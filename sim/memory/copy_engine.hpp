// Times one rank's copies and reductions, including contention with other ranks.
#pragma once

#include <span>

#include "shmsim/sim/memory/load_store_unit.hpp"

namespace shmsim::sim {

class CopyEngine {
 public:
  /// One pass that reads each source and writes the destination.
  struct Pass {
    std::span<const MemoryRef> sources;
    const MemoryRef& destination;
    std::size_t bytes;
    Activity activity;  ///< `copy`, `reduction` or `kernel_copy`.
    Stores stores = Stores::plain;
  };

  CopyEngine(Node& node, RankClock& clock, LoadStoreUnit& lines);

  /// Begins a pass. After this returns, the caller may move the actual bytes, and must then call
  /// `complete`.
  void start(const Pass& pass);
  void complete();

  /// Whether an access is certain to hit, and cannot affect or be affected by another rank.
  bool is_hot(const MemoryRef& ref, std::size_t bytes, bool writing) const {
    if (ref.allocation == nullptr) return true;
    return !ref.is_shared() && has_core_alone_ &&
           node_.range_model.is_hot(ref.range(bytes), here_.core, writing);
  }

  Duration time_in_l1(std::size_t bytes) const {
    return lines_.hit() + picoseconds(static_cast<double>(bytes) * l1_ps_per_byte_);
  }

  /// The total time of the long passes so far, without the latencies at their start.
  Duration streaming_time() const { return streaming_time_; }

  /// Charges the system call and the page pinning that precede a kernel copy to or from `target`.
  void pin_pages(int target, const MemoryRef& ref, std::size_t bytes);

 private:
  bool is_aliased(const Pass& pass) const;
  Duration time_in_cache(const Pass& pass, bool hot) const;
  Duration time_of_misses(const Pass& pass) const;
  Duration ramp_time(Duration latencies, std::size_t bytes) const;
  LineTransfer read(const MemoryRef& ref, const Pass& pass);
  void find_fetcher(const MemoryRef& source, std::size_t bytes, bool fetches);
  void follow_fetcher();
  void write(const MemoryRef& ref, std::size_t bytes, Stores stores);
  void report_remote_pages(const MemoryRef& ref, std::size_t bytes);
  void pin_in_table(int target, std::uintptr_t table, std::size_t index, std::size_t pages);

  Node& node_;
  RankClock& clock_;
  LoadStoreUnit& lines_;
  Location here_;
  double slowdown_;
  double l1_ps_per_byte_;
  double l1_bytes_;
  bool has_core_alone_;
  CopyStream reading_;
  CopyStream writing_;
  Duration streaming_time_{};

  // The pass in progress.
  CopyCost cost_;
  Activity activity_ = Activity::copy;
  Instant streaming_since_;
  bool all_hits_ = false;
  CopyInFlight& in_flight_;
};

}  // namespace shmsim::sim
