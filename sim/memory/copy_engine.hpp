// Times one rank's copies and reductions, including contention with other ranks.
#pragma once

#include <span>

#include "shmsim/sim/memory/line_port.hpp"

namespace shmsim::sim {

class CopyEngine {
 public:
  /// One pass that reads each source and writes the destination.
  struct Pass {
    std::span<const Place> sources;
    const Place& destination;
    std::size_t bytes;
    Activity activity;  ///< `copy`, `reduction` or `kernel_copy`.
    Stores stores = Stores::plain;
  };

  CopyEngine(Node& node, Timeline& timeline, LinePort& lines);

  /// Begins a pass. After this returns, the caller may move the actual bytes, and must then call
  /// `complete`.
  void start(const Pass& pass);
  void complete();

  /// Whether an access is certain to hit, and cannot affect or be affected by another rank.
  bool is_hot(const Place& place, std::size_t bytes, bool writing) const {
    if (place.allocation == nullptr) return true;
    return !place.is_shared() && has_core_alone_ &&
           node_.residency.is_hot(place.range(bytes), here_.core, writing);
  }

  Duration time_in_l1(std::size_t bytes) const {
    return lines_.hit() +
           picoseconds(static_cast<double>(bytes) * node_.parameters.copy_l1_ps_per_byte);
  }

  /// Charges the system call and the page pinning that precede a kernel copy to or from `target`.
  void pin_pages(int target, const Place& place, std::size_t bytes);

 private:
  struct Claim {
    SharedResource* resource;
    SharedResource::Ticket ticket;
    Instant since;
  };

  Duration time_in_cache(const Pass& pass, bool hot) const;
  Duration time_of_misses(const Pass& pass) const;
  Duration ramp_time(Duration latencies, std::size_t bytes) const;
  LineTransfer read(const Place& place, std::size_t bytes);
  void write(const Place& place, std::size_t bytes, Stores stores);
  void report_remote_pages(const Place& place, std::size_t bytes);
  void claim_links(Instant now);
  void wait_for_claims();

  Node& node_;
  Timeline& timeline_;
  LinePort& lines_;
  Location here_;
  double l1_bytes_;
  bool has_core_alone_;
  CopyStream reading_;
  CopyStream writing_;

  // The pass in progress.
  Bill bill_;
  Activity activity_ = Activity::copy;
  Instant ends_alone_;
  bool unseen_ = false;
  std::vector<Claim> claims_;
};

}  // namespace shmsim::sim
