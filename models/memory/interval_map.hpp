// Maps every byte of an allocation to a value, which is stored once for each run of bytes.
//
// Boost.ICL does the same, but with a tree node for each run and a copy for each change. This map
// is on the path of every simulated copy, so it changes values in place.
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

  /// Splits the runs at `begin` and `end`, then calls `change(value, begin, end)` for each run
  /// between them.
  template <class Change>
  void update(std::size_t begin, std::size_t end, Change change) {
    visit_runs(block_for(begin, end), begin, end, change);
  }

  /// Calls `retire` for each run of [begin, end), as `update` does, and then merges the runs into
  /// one. Returns the merged run's value, which is that of the first run.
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
  using Runs = std::vector<Run>;  // The last entry only marks the end.

  /// Runs are kept in blocks, so that splitting a run shifts only the runs of its block. The queues
  /// of all pairs of ranks can have a million runs.
  struct Block {
    std::size_t begin;
    Runs runs;
  };
  static constexpr std::size_t longest_block = 256;

  /// A binary search without branches, since a branch would be mispredicted half of the time.
  static std::size_t search(const auto& parts, std::size_t candidates, std::size_t offset) {
    std::size_t part = 0;
    while (candidates > 1) {
      const std::size_t half = candidates / 2;
      part += parts[part + half].begin <= offset ? half : 0;
      candidates -= half;
    }
    return part;
  }

  /// Returns the run that contains `offset`. It first tries the last result and its neighbours,
  /// because algorithms go through a buffer piece by piece, in either direction.
  std::size_t find(const Runs& runs, std::size_t offset) const {
    std::size_t run = std::min(recent_, runs.size() - 2);
    run += offset >= runs[run + 1].begin && run + 2 < runs.size() ? 1 : 0;
    run -= offset < runs[run].begin ? 1 : 0;
    const bool holds = runs[run].begin <= offset && offset < runs[run + 1].begin;
    return recent_ = holds ? run : search(runs, runs.size() - 1, offset);
  }

  /// Returns a block that covers all of [begin, end), merging blocks if necessary.
  Runs& block_for(std::size_t begin, std::size_t end) {
    std::size_t block = search(blocks_, blocks_.size(), begin);
    if (blocks_[block].runs.size() > longest_block) block = halve(block, begin);
    if (blocks_[block].runs.back().begin < end) extend(block, end);
    return blocks_[block].runs;
  }

  /// Splits a block in two, and returns the half that contains `offset`.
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
