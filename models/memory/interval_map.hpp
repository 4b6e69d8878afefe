// Maps every byte of an allocation to a value, which is stored once for each run of bytes.
//
// Boost.ICL does the same, but with a tree node for each run and a copy for each change. This map
// is on the path of every simulated copy, so it changes values in place. Most copies cover exactly
// a run that an earlier copy made, and a hash of their offset finds it without a search.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "shmsim/base/search.hpp"

namespace shmsim {

template <class Value>
class IntervalMap {  // NOLINT(bugprone-exception-escape): a small_vector moves without throwing
 public:
  IntervalMap(std::size_t size, Value value) : blocks_{{0, {{0, 0}, {size, 0}}}} {
    runs_.push_back({0, size, std::move(value)});
  }

  const Value& at(std::size_t offset) const { return run_at(offset).value; }

  /// Calls `visit(value, bytes)` for each run's overlap with [begin, end), while it returns true.
  template <class Visit>
  bool all_of(std::size_t begin, std::size_t end, Visit visit) const {
    while (begin < end) {
      const Run& run = run_at(begin);
      const std::size_t stop = std::min(end, run.end);
      if (!visit(run.value, stop - begin)) return false;
      begin = stop;
    }
    return true;
  }

  /// Splits the runs at `begin` and `end`, then calls `change(value, begin, end)` for each run
  /// between them.
  template <class Change>
  void update(std::size_t begin, std::size_t end, Change change) {
    while (begin < end) {
      Run& run = run_from(begin, end);
      change(run.value, begin, run.end);
      begin = run.end;
    }
  }

  /// Calls `retire` for each run of [begin, end), as `update` does, and then merges the runs into
  /// one. Returns the merged run's value, which is that of the first run.
  template <class Retire>
  Value& join(std::size_t begin, std::size_t end, Retire retire) {
    update(begin, end, retire);
    Run& last = runs_[recent_];
    return last.begin == begin ? last.value : merge(begin, end).value;
  }

  /// Lets the host prefetch the run that begins at `offset`, if the hash knows it.
  void prefetch(std::size_t offset) const {
    if (!hints_.empty()) prefetch_object(runs_[hint_for(offset)]);
  }

 private:
  using Number = std::uint32_t;  // An index into `runs_`.

  struct Run {
    std::size_t begin;
    std::size_t end;  ///< 0 while the run is unused.
    Value value;

    bool holds(std::size_t offset) const { return begin <= offset && offset < end; }
  };

  struct Boundary {
    std::size_t offset;
    Number run;  ///< The run that begins here.
  };
  using Boundaries = std::vector<Boundary>;  // The last entry only marks the end.

  /// The sorted boundaries are kept in blocks, so that splitting a run shifts only those of its
  /// block. The queues of all pairs of ranks can have a million runs.
  struct Block {
    std::size_t offset;
    Boundaries boundaries;
  };
  static constexpr std::size_t longest_block = 128;
  static constexpr std::size_t fewest_runs_for_hints = 8;

  /// The last of the sorted parts that begins at or before `offset`.
  static auto last_at(auto& parts, std::size_t offset) {
    return first_not(parts, [&](const auto& part) { return part.offset <= offset; }) - 1;
  }

  // Fibonacci hashing, which spreads evenly spaced offsets well.
  Number& hint_for(std::size_t offset) const {
    return hints_[offset * 0x9e3779b97f4a7c15 >> hint_shift_];
  }

  const Run& run_at(std::size_t offset) const {
    if (!runs_[recent_].holds(offset)) {
      if (hints_.empty()) {
        recent_ = search(offset);
      } else {
        Number& hint = hint_for(offset);
        if (!runs_[hint].holds(offset)) hint = search(offset);
        recent_ = hint;
      }
    }
    return runs_[recent_];
  }

  [[gnu::noinline]] Number search(std::size_t offset) const {
    return last_at(last_at(blocks_, offset)->boundaries, offset)->run;
  }

  /// Returns a run that begins at `begin` and ends at or before `end`, splitting if necessary.
  Run& run_from(std::size_t begin, std::size_t end) {
    if (run_at(begin).begin < begin) recent_ = split(recent_, begin);
    if (runs_[recent_].end > end) split(recent_, end);
    return runs_[recent_];
  }

  /// Returns the upper part, which is a new run.
  [[gnu::noinline]] Number split(Number lower, std::size_t offset) {
    const Number upper = new_run();
    runs_[upper] = runs_[lower];
    runs_[upper].begin = runs_[lower].end = offset;
    if (!hints_.empty()) hint_for(offset) = upper;

    const auto block = last_at(blocks_, offset);
    Boundaries& boundaries = block->boundaries;
    boundaries.insert(last_at(boundaries, offset) + 1, {offset, upper});
    if (boundaries.size() > longest_block) {
      const auto middle = boundaries.begin() + std::ssize(boundaries) / 2;
      Block upper_half{middle->offset, {middle, boundaries.end()}};
      boundaries.erase(middle + 1, boundaries.end());
      blocks_.insert(block + 1, std::move(upper_half));
    }
    return upper;
  }

  Number new_run() {
    if (!unused_.empty()) {
      const Number run = unused_.back();
      unused_.pop_back();
      return run;
    }
    runs_.emplace_back();
    if (runs_.size() >= fewest_runs_for_hints && 2 * runs_.size() > hints_.size()) {
      hints_.assign(std::bit_ceil(4 * runs_.size()), 0);
      hint_shift_ = std::countl_zero(hints_.size()) + 1;
      for (Number run = 0; run < runs_.size(); ++run) hint_for(runs_[run].begin) = run;
    }
    return static_cast<Number>(runs_.size() - 1);
  }

  /// Runs must begin at `begin` and end at `end`.
  [[gnu::noinline]] Run& merge(std::size_t begin, std::size_t end) {
    const auto block = last_at(blocks_, begin);
    Boundaries& boundaries = block->boundaries;
    auto next = block + 1;
    for (; boundaries.back().offset < end; ++next) {
      boundaries.pop_back();
      boundaries.insert(boundaries.end(), next->boundaries.begin(), next->boundaries.end());
    }

    const auto first = last_at(boundaries, begin);
    auto last = first + 1;
    for (; last->offset < end; ++last) {
      runs_[last->run].end = 0;
      unused_.push_back(last->run);
    }
    recent_ = first->run;
    boundaries.erase(first + 1, last);
    blocks_.erase(block + 1, next);
    runs_[recent_].end = end;
    return runs_[recent_];
  }

  std::vector<Run> runs_;
  mutable Number recent_ = 0;  // The run that was found last.
  int hint_shift_ = 0;
  mutable std::vector<Number> hints_;  // For each hash, the run that was last found under it.
  boost::container::small_vector<Block, 1> blocks_;
  std::vector<Number> unused_;
};

}  // namespace shmsim
