// The cost of pinning pages for cross-memory attach. The kernel pins the target's pages one by one,
// each under the lock of the page table that maps it. With pages of 4 KiB, a table maps 2 MiB.
//
// Without contention, each page costs a fixed time. Contenders take turns, and each turn also moves
// the lock's cache line from the last holder. Contenders that are far apart therefore wait longer.
#pragma once

#include "shmsim/models/memory/coherence.hpp"
#include "shmsim/models/memory/shared_resource.hpp"

namespace shmsim {

/// There is one instance for each page table.
class PagePinning {
 public:
  PagePinning(const MachineParameters& parameters, const Distances& distances,
              const Coherence& coherence)
      : parameters_(parameters), distances_(distances), coherence_(coherence) {}

  Duration alone(std::size_t pages) const {
    return nanoseconds(static_cast<double>(pages) * parameters_.pin_page_ns);
  }

  SharedResource::FinishTag join(Instant now, std::size_t pages, const Location& by) {
    const auto others = lock_.demands(now);
    if (!others.empty()) {
      Duration to_others{};
      for (const auto& other : others) {
        to_others += coherence_.latency(distance(by, distances_.thread(other.thread)));
      }
      // Update the mean over all pairs of n contenders. The new one is in 2/n of those pairs.
      const auto count = static_cast<double>(others.size());
      mean_handover_ns_ +=
          (in_nanoseconds(to_others) / count - mean_handover_ns_) * 2 / (count + 1);
      lock_.set_handover_factor((parameters_.pin_lock_ns + mean_handover_ns_) /
                                parameters_.pin_page_ns);
    }
    return lock_.join(now, alone(pages), 1, by.thread);
  }

  SharedResource& lock() { return lock_; }

 private:
  const MachineParameters& parameters_;
  const Distances& distances_;
  const Coherence& coherence_;
  SharedResource lock_;
  double mean_handover_ns_ = 0;
};

}  // namespace shmsim
