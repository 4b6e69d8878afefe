#include "shmsim/tools/calibrate/secants.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace shmsim {
namespace {

constexpr double log_step_length = 0.35;
constexpr double least_change = 0.003;

using IndexSpan = std::span<const std::size_t>;

class SecantSearch {
 public:
  SecantSearch(const DataPoint& point, const Unknowns& unknowns, const Values& values,
               IndexSpan wanted, std::uint64_t seed)
      : point_(point), unknowns_(unknowns), values_(values) {
    // Each step goes up or down at random. All secants share one end, and its error would otherwise
    // bias all slopes in the same direction.
    std::mt19937_64 random(seed);
    for (const std::size_t index : wanted) {
      const bool can_rise = values[index] * std::exp(log_step_length) <= unknowns[index].max;
      const bool can_fall = values[index] * std::exp(-log_step_length) >= unknowns[index].min;
      const bool rises = random() % 2 == 0 ? can_rise : !can_fall;
      secants_[unknowns[index].key] = {values[index], rises ? log_step_length : -log_step_length};
    }
    centre_ = times_after({}, 0);
    jump_ = change_after(wanted, 0.01);
  }

  /// Returns whether the group has an effect.
  bool bisect(IndexSpan group) {
    if (group.empty()) return false;
    const ByTime change = change_after(group, 1);
    if (!is_an_effect(change)) return false;
    if (group.size() == 1) {
      secants_[unknowns_[group.front()].key].change = change;
    } else {
      divide(group);
    }
    return true;
  }

  const Secants& secants() const { return secants_; }

 private:
  /// For a group that has an effect. If its first half has none, the second needs no test.
  void divide(IndexSpan group) {
    const IndexSpan rest = group.subspan(group.size() / 2);
    if (bisect(group.first(group.size() / 2)) || rest.size() == 1) {
      bisect(rest);
    } else {
      divide(rest);
    }
  }

  bool is_an_effect(const ByTime& change) const {
    for (std::size_t time = 0; time < (point_.extremes ? change.size() : 1); ++time) {
      if (std::abs(change[time]) > std::max(least_change, std::abs(jump_[time]))) return true;
    }
    return false;
  }

  /// The prediction when each unknown in the group is moved by the fraction `part` of its step.
  ByTime times_after(IndexSpan group, double part) const {
    Values moved = values_;
    for (const std::size_t index : group) {
      moved[index] *= std::exp(part * secants_.at(unknowns_[index].key).log_step);
    }
    return times_of(point_.predict(unknowns_.candidate(moved, point_.machine), Precision::rough));
  }

  ByTime change_after(IndexSpan group, double part) const {
    ByTime change = times_after(group, part);
    for (std::size_t time = 0; time < change.size(); ++time) {
      change[time] = centre_[time] > 0 ? change[time] / centre_[time] - 1 : 0;
    }
    return change;
  }

  const DataPoint& point_;
  const Unknowns& unknowns_;
  const Values& values_;
  Secants secants_;
  ByTime centre_{};
  ByTime jump_{};  // The change from a step that is too short to have a real effect.
};

}  // namespace

Secants secants_of(const DataPoint& point, const Unknowns& unknowns, const Values& values,
                   std::span<const std::size_t> wanted, const Secants& similar,
                   std::uint64_t seed) {
  SecantSearch search(point, unknowns, values, wanted, seed);
  std::vector<std::size_t> likely_idle;
  for (const std::size_t index : wanted) {
    const auto there = similar.find(unknowns[index].key);
    if (there != similar.end() && there->second.change == ByTime{}) {
      likely_idle.push_back(index);
    } else {
      search.bisect({&index, 1});
    }
  }
  search.bisect(likely_idle);
  return search.secants();
}

}  // namespace shmsim
