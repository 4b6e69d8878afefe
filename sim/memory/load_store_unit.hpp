// Times one rank's small accesses to shared memory, and wakes the ranks that spin on those lines.
//
// A core keeps a line that has just arrived for a few more accesses before another core can take
// it. Those accesses share one turn (see rank_clock.hpp), and so do any stores to owned lines that
// follow them.
#pragma once

#include "shmsim/models/memory/prefetcher.hpp"
#include "shmsim/models/memory/store_buffer.hpp"
#include "shmsim/sim/memory/rank_clock.hpp"

namespace shmsim::sim {

inline void prefetch_on_host(const Line* line) {
  if (line != nullptr) prefetch_object(*line);
}

class LoadStoreUnit {
 public:
  LoadStoreUnit(Node& node, RankClock& clock);

  // These time an access within one line, excluding the instruction itself. They return a pointer
  // to the bytes. The caller may read or change the bytes until its next call, since no other rank
  // runs before then.

  std::byte* read(LineRef at, std::size_t bytes) {
    if (holds(at) && extends_turn(1)) {
      report(at, bytes, /*writing=*/false, {clock_.now(), clock_.now()});
    } else {
      load(at, bytes);
    }
    return at.in(*held_);
  }

  std::byte* write(LineRef at, std::size_t bytes) {
    if (holds(at) && may_write(held_) && held_->watches == nullptr && extends_turn(1)) {
      report(at, bytes, /*writing=*/true,
             Coherence::keep(*held_, clock_.now(), stores_.drained_at()));
    } else {
      store(at, bytes);
    }
    return at.in(*held_);
  }

  std::byte* read_modify_write(LineRef word);
  void fence();
  /// Call this before the rank spends `time` in a library's code.
  void stall_behind_stores(Duration time) {
    clock_.spend_until(Activity::line, stores_.post_code(time));
  }
  void prefetch(const MemoryRef& ref);
  /// Forgets the line of the last access. Call this if that line may be freed, or has not arrived.
  void forget_line() { held_number_ = 0; }

  // The functions below handle the lines of a longer copy. The caller must have its turn.

  /// Issues overlapping reads of the lines in [begin, end). Returns the transfer that ends last.
  LineTransfer request_lines(const MemoryRef& ref, std::size_t begin, std::size_t end);
  void await(const LineTransfer& transfer) {
    clock_.spend_until(Activity::queueing, transfer.start);
    clock_.spend_until(Activity::line, transfer.done);
  }
  void post_lines(const MemoryRef& ref, std::size_t begin, std::size_t end);
  /// Adds the last stores of a range to the store buffer. They bypass the directory, but still
  /// delay later stores.
  void post_range(Duration latency) { post({clock_.now(), clock_.now() + latency, true}); }
  void pay_faults(Duration time) {
    clock_.spend(Activity::kernel_copy, time);
    fault_time_ += time;
  }

  bool has_copy(const Line& line) const { return line.copy_of(here_.thread) != nullptr; }
  std::int64_t new_lines() const { return new_lines_; }
  Duration fault_time() const { return fault_time_; }
  void count_new_lines(std::size_t lines) { new_lines_ += static_cast<std::int64_t>(lines); }
  Duration hit() const { return hit_; }

 private:
  static constexpr int accesses_in_turn = 16;

  bool holds(LineRef at) const {
    return at.address / line_bytes == held_number_ && held_turn_ == clock_.turn();
  }
  bool may_write(const Line* line) const { return line != nullptr && line->owned_by(here_.thread); }
  bool extends_turn(int accesses) { return (accesses_ += accesses) < accesses_in_turn; }
  void begin_turn(const Line* line) {
    // Let the host prefetch the line's state while other ranks take their turns.
    prefetch_on_host(line);
    accesses_ = 0;
    clock_.take_turn();
  }

  void drain() { clock_.spend_until(Activity::line, stores_.drained_at()); }
  void shorten_if_prefetched(Line& line, LineTransfer& miss, const ReadMiss& trigger);
  Line& hold(LineRef at);
  Line& track(LineRef at);
  void use_new_line(LineRef at);
  void load(LineRef at, std::size_t bytes);
  void store(LineRef at, std::size_t bytes);
  /// `trigger` is the last read miss before this access, which may have prefetched the line.
  LineTransfer request(LineRef at, std::size_t bytes, Instant issued, const ReadMiss& trigger);
  LineTransfer own(LineRef at, std::size_t bytes, Instant earlier);
  void post(const LineTransfer& store) {
    if (store.missed) clock_.spend_until(Activity::line, stores_.post_miss(store.done));
  }

  void report(LineRef at, std::size_t bytes, bool writing, const LineTransfer& transfer) {
    if (clock_.observer() != nullptr) [[unlikely]] {
      notify_observer(at, bytes, writing, transfer);
    }
  }
  [[gnu::cold]] void notify_observer(LineRef at, std::size_t bytes, bool writing,
                                     const LineTransfer& transfer) const;

  Node& node_;
  const AddressSpace& memory_;
  RankClock& clock_;
  Location here_;
  StoreBuffer stores_;
  Duration hit_;
  Duration atomic_;
  Duration issue_;

  // The line of the last access. It is valid only during the turn of that access.
  Line* held_ = nullptr;
  std::uintptr_t held_number_ = 0;
  std::uint64_t held_turn_ = 0;
  int accesses_ = 0;

  std::int64_t new_lines_ = 0;
  Duration fault_time_{};
  ReadMiss last_read_miss_;
};

}  // namespace shmsim::sim
