// The range model: where the bytes of a range come from when a core reads or writes them.
//
// The speed of a copy is limited by the misses that one core can keep in flight. Each byte
// therefore costs more the farther away it is, for both the source and the destination. The bytes
// also load the links that they cross. The work of simulating an access does not depend on its
// length.
#pragma once

#include <span>

#include <boost/container/small_vector.hpp>

#include "shmsim/models/memory/coherence.hpp"
#include "shmsim/models/memory/interconnect.hpp"
#include "shmsim/models/memory/region.hpp"

namespace shmsim {

/// The extra cost of one copy or reduction, compared with one whose operands are in the core's L2.
struct CopyCost {
  struct Load {
    int link;
    double bytes;
  };

  Duration read_latency{};   ///< Until the first byte arrives.
  Duration write_latency{};  ///< From the last store until it is visible.
  double missed_bytes = 0;   ///< Bytes of either side that are not in the core's L2.
  double l3_ps = 0;          ///< The added time for missed bytes in the core's L3.
  double stream_ps = 0;      ///< The added time for missed bytes that are farther away.
  double remote_memory_bytes = 0;
  Duration fault_time{};
  std::size_t new_bytes = 0;  ///< Written for the first time.
  /// Another core of the reader's L3 that has read the source, and may still be fetching it.
  int sibling = RangeState::nobody;
  boost::container::small_vector<Load, 8> loads;

  void clear() {
    read_latency = write_latency = fault_time = {};
    missed_bytes = l3_ps = stream_ps = remote_memory_bytes = 0;
    new_bytes = 0;
    sibling = RangeState::nobody;
    loads.clear();
  }
};

struct Range {
  Region& region;
  std::size_t begin;
  std::size_t end;

  Range in_whole_lines() const {
    return {region, begin / line_bytes * line_bytes,
            std::min(round_up(end, line_bytes), region.bytes)};
  }
};

class RangeModel {
 public:
  RangeModel(const Topology& topology, const MachineParameters& parameters,
             const Distances& distances, const Coherence& coherence,
             const Interconnect& interconnect, std::span<const int> ranks_on_core);

  /// Whether the access is certain to hit the core's L2, and changes no state in the model.
  bool is_hot(const Range& range, int core, bool writing) const {
    // Runs begin at whole lines, so this is the offset under which the map knows the first.
    const std::size_t begin = range.begin / line_bytes * line_bytes;
    return range.region.states.all_of(begin, range.end, [&](const RangeState& state, auto) {
      return is_hot(state, core, writing);
    });
  }

  /// The reader's L3 keeps `cached_share` of what it reads from other L3s.
  void read(const Range& range, const Location& reader, CopyCost& cost, double cached_share = 1);
  void write(const Range& range, const Location& writer, CopyCost& cost);
  /// Writes with streaming stores, which bypass the caches.
  void stream(const Range& range, const Location& writer, CopyCost& cost);

  /// Charges a stream of reads whose addresses are unknown: `l3_bytes` that the reader's L3
  /// supplies, and `memory_bytes` from its own NUMA node.
  void charge_stream(const Location& reader, double l3_bytes, double memory_bytes,
                     CopyCost& cost) const;
  /// Passes bytes through the reader's caches that are not used again. They only evict others.
  void pass_through(const Location& reader, std::size_t bytes);

  /// Initialises a range as if the rank at `home` had written it: the pages are local to that rank,
  /// and it is their last writer. They take no room in its caches until they are used.
  static void populate(const Range& range, const Location& home);

  /// First touch: places the range's untouched pages on the NUMA node of `toucher`, and returns
  /// their number.
  static std::size_t touch_pages(const Range& range, const Location& toucher);
  /// The same, but returns the time of the page faults.
  Duration fault_in(const Range& range, const Location& toucher) const;

  /// The share of a range whose pages are not on that NUMA node.
  static double share_of_other_nodes(const Range& range, int numa);

 private:
  struct Piece;
  /// An L1 holds the bytes that its core used last.
  struct L1 {
    std::int64_t capacity;
    std::int64_t used = 0;
  };

  bool is_hot(const RangeState& state, int core, bool writing) const {
    if (writing && (state.writer != core || state.cores.size() > 1)) return false;
    const auto* own = find(state.cores, core);
    return own != nullptr && l2s_[core].is_hot(own->stamp);
  }

  static const RangeState::Holder* find(const RangeState::Holders& holders, int cache) {
    const auto position = RangeState::position_of(holders, cache);
    return position != holders.end() && position->cache == cache ? &*position : nullptr;
  }
  static double share_in(const std::vector<Cache>& caches, const RangeState::Holders& holders,
                         int cache);

  void charge_read(const RangeState& state, Piece piece, double cached_share) const;
  void charge_writer_l1(const RangeState& state, const Piece& piece) const;
  void charge_remote_readers(RangeState& state, std::size_t bytes, const Location& reader,
                             CopyCost& cost) const;
  void charge_write(const RangeState& state, Piece piece) const;
  void load_home(const Piece& piece, double bytes) const;
  int sibling_of(const RangeState& state, const Location& reader) const;
  void charge_memory(Piece& piece, bool writing) const;
  void hold(RangeState& state, const Location& holder, std::size_t bytes);
  void invalidate(RangeState& state, std::size_t bytes);

  const MachineParameters& parameters_;
  const Distances& distances_;
  const Coherence& coherence_;
  const Interconnect& interconnect_;
  std::vector<L1> l1s_;
  std::vector<Cache> l2s_;
  std::vector<Cache> l3s_;
};

}  // namespace shmsim
