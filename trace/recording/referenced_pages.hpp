// Counts the pages that this process references, by the accessed bits of its page tables.
//
// Neither the contents nor the protection of a page change, and no access faults. But clearing and
// counting each walk the page tables, and the first access to a cleared page is slow.
#pragma once

#include <atomic>
#include <optional>

#include "shmsim/base/mapping.hpp"
#include "shmsim/base/posix.hpp"
#include "shmsim/trace/recording/event.hpp"

namespace shmsim::recording {

/// Two threads may use it at the same time.
class ReferencedPages {
 public:
  /// Counts the clearings.
  using Epoch = std::uint64_t;

  struct Reading {
    std::uint64_t referenced_bytes = 0;
    std::uint64_t resident_bytes = 0;
  };

  /// Throws RunError if the kernel does not allow it.
  ReferencedPages();

  Epoch clear();
  Epoch epoch() const { return epoch_.load(std::memory_order_relaxed); }
  /// Returns nothing if the pages have been cleared again since `epoch`.
  std::optional<Reading> read(Epoch epoch);
  /// Ends a sample in whose window the rank touched `touched_bytes`, and returns its working set.
  /// Since the clearing, the rank has computed for `windows` times as long as that window.
  std::optional<std::uint64_t> working_set(Epoch epoch, std::uint64_t touched_bytes,
                                           double windows);

  /// The most by which the first accesses to these bytes can delay the application.
  static Nanoseconds longest_delay(std::uint64_t bytes);
  /// The same for the most that has been read so far.
  Nanoseconds longest_delay() const { return longest_delay(most_referenced_bytes_); }
  /// What all samples so far have cost the application, roughly.
  Nanoseconds cost() const { return Nanoseconds(cost_ns_.load()); }

 private:
  void flush_tlbs();

  Descriptor clear_refs_;
  Descriptor smaps_rollup_;
  Mapping decoy_;
  std::atomic<Epoch> epoch_ = 0;
  std::atomic<std::uint64_t> most_referenced_bytes_ = 0;
  std::atomic<std::int64_t> cost_ns_ = 0;
};

}  // namespace shmsim::recording
