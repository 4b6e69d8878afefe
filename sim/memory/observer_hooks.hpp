// Reports a rank's operations to the observer, and pauses the rank if the observer asks for that.
#pragma once

#include <initializer_list>

#include "shmsim/sim/memory/rank_clock.hpp"

namespace shmsim::sim {

class ObserverHooks {
 public:
  ObserverHooks(const AddressSpace& memory, RankClock& clock) : memory_(memory), clock_(clock) {}

  /// `word` is null for a fence or a poll.
  void report(MemoryOperation::Kind kind, std::memory_order order,
              const Word* word = nullptr) const {
    if (is_observed()) notify(kind, order, word, word != nullptr ? sizeof(Word) : 0);
  }

  /// Call this before the copy or reduction. The exact moment does not matter, since only the
  /// rank's other operations can order the pass against other ranks.
  void report_pass(std::initializer_list<const std::byte*> sources, const std::byte* destination,
                   std::size_t bytes, Activity activity) const {
    if (is_observed()) notify_of_pass(sources, destination, bytes, activity);
  }

  /// Call this before the rank frees the block.
  void report_release(Bytes block) const;

 private:
  bool is_observed() const { return clock_.observer() != nullptr; }
  [[gnu::cold]] void notify(MemoryOperation::Kind kind, std::memory_order order,
                            const void* address, std::size_t bytes) const;
  [[gnu::cold]] void notify_of_pass(std::initializer_list<const std::byte*> sources,
                                    const std::byte* destination, std::size_t bytes,
                                    Activity activity) const;

  const AddressSpace& memory_;
  RankClock& clock_;
};

}  // namespace shmsim::sim
