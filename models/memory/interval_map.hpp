// A value for every byte of an allocation, stored once for each run of bytes that share it.
//
// Boost.ICL does the same with a tree node for each run and a copy for each change; this sits on
// the path of every simulated copy, and changes values in place.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <boost/container/small_vector.hpp>

namespace shmsim {

template <class Value>
class IntervalMap {  // NOLINT(bugprone-exception-escape): a small_vector moves without throwing
 public:
  IntervalMap(std::size_t size, Value value) : blocks_{{0, {{0, 0}, {size, 0}}}} {
    values_.push_back(std::move(value));
  }

  const Value& at(std::size_t offset) const {
    const Runs& runs = blocks_[search(blocks_, blocks_.size(), offset)].runs;
    return values_[runs[find(runs, offset)].value];
  }

  /// Calls `visit(value, bytes)` for each run's overlap with [begin, end), while it returns true.
  template <class Visit>
  bool all_of(std::size_t begin, std::size_t end, Visit visit) const {
    for (std::size_t block = search(blocks_, blocks_.size(), begin); begin < end; ++block) {
      const Runs& runs = blocks_[block].runs;
      for (std::size_t run = find(runs, begin); begin < std::min(end, runs.back().begin); ++run) {
        const std::size_t stop = std::min(end, runs[run + 1].begin);
        if (!visit(values_[runs[run].value], stop - begin)) return false;
        begin = stop;
      }
    }
    return true;
  }

  /// Calls `change(value, begin, end)` for each run of [begin, end), after cutting at both ends.
  template <class Change>
  void update(std::size_t begin, std::size_t end, Change change) {
    visit_runs(block_for(begin, end), begin, end, change);
  }

  /// Shows each old run to `retire`, as `update` does, and joins them. Returns the joint value,
  /// which is that of the first.
  template <class Retire>
  Value& join(std::size_t begin, std::size_t end, Retire retire) {
    Runs& runs = block_for(begin, end);
    const auto [first, last] = visit_runs(runs, begin, end, retire);
    for (std::size_t run = first + 1; run < last; ++run) unused_.push_back(runs[run].value);
    runs.erase(runs.begin() + first + 1, runs.begin() + last);
    return values_[runs[first].value];
  }

 private:
  struct Run {
    std::size_t begin;
    std::uint32_t value;
  };
  using Runs = std::vector<Run>;  // The last only marks the end.

  /// The queues of all pairs can have a million runs. A cut moves only those of its block.
  struct Block {
    std::size_t begin;
    Runs runs;
  };
  static constexpr std::size_t longest_block = 256;

  /// A binary search without branches, which would be mispredicted half of the time.
  static std::size_t search(const auto& parts, std::size_t candidates, std::size_t offset) {
    std::size_t part = 0;
    while (candidates > 1) {
      const std::size_t half = candidates / 2;
      part += parts[part + half].begin <= offset ? half : 0;
      candidates -= half;
    }
    return part;
  }

  /// Algorithms go through a buffer piece by piece, in either direction.
  std::size_t find(const Runs& runs, std::size_t offset) const {
    std::size_t run = std::min(recent_, runs.size() - 2);
    run += offset >= runs[run + 1].begin && run + 2 < runs.size() ? 1 : 0;
    run -= offset < runs[run].begin ? 1 : 0;
    const bool holds = runs[run].begin <= offset && offset < runs[run + 1].begin;
    return recent_ = holds ? run : search(runs, runs.size() - 1, offset);
  }

  /// One that holds all of [begin, end).
  Runs& block_for(std::size_t begin, std::size_t end) {
    std::size_t block = search(blocks_, blocks_.size(), begin);
    if (blocks_[block].runs.size() > longest_block) block = halve(block, begin);
    if (blocks_[block].runs.back().begin < end) extend(block, end);
    return blocks_[block].runs;
  }

  /// Returns the half that holds `offset`.
  [[gnu::noinline]] std::size_t halve(std::size_t block, std::size_t offset) {
    Runs& runs = blocks_[block].runs;
    const auto middle = runs.begin() + std::ssize(runs) / 2;
    Block upper{middle->begin, {middle, runs.end()}};
    runs.erase(middle + 1, runs.end());
    const bool is_in_upper = offset >= upper.begin;
    blocks_.insert(blocks_.begin() + block + 1, std::move(upper));
    return is_in_upper ? block + 1 : block;
  }

  [[gnu::noinline]] void extend(std::size_t block, std::size_t end) {
    Runs& runs = blocks_[block].runs;
    const auto first = blocks_.begin() + block + 1;
    auto next = first;
    for (; runs.back().begin < end; ++next) {
      runs.pop_back();
      runs.insert(runs.end(), next->runs.begin(), next->runs.end());
    }
    blocks_.erase(first, next);
  }

  void cut(Runs& runs, std::size_t run, std::size_t offset) {
    if (unused_.empty()) {
      unused_.push_back(static_cast<std::uint32_t>(values_.size()));
      values_.emplace_back();
    }
    values_[unused_.back()] = values_[runs[run].value];
    runs.insert(runs.begin() + run + 1, {offset, unused_.back()});
    unused_.pop_back();
  }

  template <class Visit>
  std::pair<std::size_t, std::size_t> visit_runs(Runs& runs, std::size_t begin, std::size_t end,
                                                 Visit& visit) {
    std::size_t first = find(runs, begin);
    if (runs[first].begin < begin) cut(runs, first++, begin);
    std::size_t run = first;
    for (; runs[run].begin < end; ++run) {
      if (runs[run + 1].begin > end) cut(runs, run, end);
      visit(values_[runs[run].value], runs[run].begin, runs[run + 1].begin);
    }
    return {first, run};
  }

  boost::container::small_vector<Block, 1> blocks_;
  mutable std::size_t recent_ = 0;
  std::vector<Value> values_;
  std::vector<std::uint32_t> unused_;
};

}  // namespace shmsim
