// Another job on the node, whose cores read through their own NUMA node's memory without end.
//
// Its traffic is steady, so it needs no events. It is a lasting load on each link that it crosses,
// and it evicts from the L3s in proportion to the time that passes.
#pragma once

#include <span>
#include <vector>

#include "shmsim/models/memory/range_model.hpp"

namespace shmsim {

class BackgroundStreams {
 public:
  /// Puts the streams on their links. The models must outlive this object.
  BackgroundStreams(std::span<const Location> cores, RangeModel& range_model,
                    Interconnect& interconnect);

  /// Passes through the caches what the cores have read until now.
  void advance(Instant now);

 private:
  struct Stream {
    Location core;
    double ps_per_byte;  ///< When only this job uses the links.
  };

  RangeModel& range_model_;
  std::vector<Stream> streams_;
  Instant updated_;
};

}  // namespace shmsim
