// A value for every byte of an allocation, stored once for each run of bytes that share it.
//
// Boost.ICL does the same with a tree node for each run and a copy for each change; this sits on
// the path of every simulated copy, and changes values in place.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace shmsim {

template <class Value>
class IntervalMap {
 public:
  IntervalMap(std::size_t size, Value value) : runs_{{0, 0}, {size, 0}} {
    values_.push_back(std::move(value));
  }

  const Value& at(std::size_t offset) const { return values_[runs_[find(offset)].value]; }

  /// Calls `visit(value, bytes)` for each run's overlap with [begin, end), while it returns true.
  template <class Visit>
  bool all_of(std::size_t begin, std::size_t end, Visit visit) const {
    for (std::size_t run = find(begin); begin < end; ++run) {
      const std::size_t stop = std::min(end, runs_[run + 1].begin);
      if (!visit(values_[runs_[run].value], stop - begin)) return false;
      begin = stop;
    }
    return true;
  }

  /// Calls `change(value, begin, end)` for each run of [begin, end), after cutting at both ends.
  template <class Change>
  void update(std::size_t begin, std::size_t end, Change change) {
    visit_runs(begin, end, change);
  }

  /// Shows each old run to `retire`, as `update` does, and joins them. Returns the joint value,
  /// which is that of the first.
  template <class Retire>
  Value& join(std::size_t begin, std::size_t end, Retire retire) {
    const auto [first, last] = visit_runs(begin, end, retire);
    for (std::size_t run = first + 1; run < last; ++run) unused_.push_back(runs_[run].value);
    runs_.erase(runs_.begin() + first + 1, runs_.begin() + last);
    return values_[runs_[first].value];
  }

 private:
  struct Run {
    std::size_t begin;
    std::uint32_t value;
  };

  /// Algorithms go through a buffer block by block, in either direction.
  std::size_t find(std::size_t offset) const {
    std::size_t run = std::min(recent_, runs_.size() - 2);
    run += offset >= runs_[run + 1].begin && run + 2 < runs_.size() ? 1 : 0;
    run -= offset < runs_[run].begin ? 1 : 0;
    const bool holds = runs_[run].begin <= offset && offset < runs_[run + 1].begin;
    return recent_ = holds ? run : search(offset);
  }

  /// A binary search without branches, which would be mispredicted half of the time.
  std::size_t search(std::size_t offset) const {
    std::size_t run = 0;
    for (std::size_t candidates = runs_.size() - 1; candidates > 1;) {
      const std::size_t half = candidates / 2;
      run += runs_[run + half].begin <= offset ? half : 0;
      candidates -= half;
    }
    return run;
  }

  void cut(std::size_t run, std::size_t offset) {
    if (unused_.empty()) {
      unused_.push_back(static_cast<std::uint32_t>(values_.size()));
      values_.emplace_back();
    }
    values_[unused_.back()] = values_[runs_[run].value];
    runs_.insert(runs_.begin() + run + 1, {offset, unused_.back()});
    unused_.pop_back();
  }

  template <class Visit>
  std::pair<std::size_t, std::size_t> visit_runs(std::size_t begin, std::size_t end, Visit& visit) {
    std::size_t first = find(begin);
    if (runs_[first].begin < begin) cut(first++, begin);
    std::size_t run = first;
    for (; runs_[run].begin < end; ++run) {
      if (runs_[run + 1].begin > end) cut(run, end);
      visit(values_[runs_[run].value], runs_[run].begin, runs_[run + 1].begin);
    }
    return {first, run};
  }

  std::vector<Run> runs_;  // The last only marks the end.
  mutable std::size_t recent_ = 0;
  std::vector<Value> values_;
  std::vector<std::uint32_t> unused_;
};

}  // namespace shmsim
