#include "shmsim/tools/calibrate/data_point.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace shmsim {
namespace {

constexpr double log_step_length = 0.35;
constexpr double least_change = 0.002;

using IndexSpan = std::span<const std::size_t>;

class SecantSearch {
 public:
  SecantSearch(const DataPoint& point, const Unknowns& unknowns, const Values& values,
               std::uint64_t seed)
      : point_(point), unknowns_(unknowns), values_(values), secants_(values.size()) {
    // Each step goes up or down at random. All secants share one end, and its error would otherwise
    // bias all slopes in the same direction.
    std::mt19937_64 random(seed);
    for (std::size_t index = 0; index < values.size(); ++index) {
      const bool can_rise = values[index] * std::exp(log_step_length) <= unknowns[index].max;
      const bool can_fall = values[index] * std::exp(-log_step_length) >= unknowns[index].min;
      const bool rises = random() % 2 == 0 ? can_rise : !can_fall;
      secants_[index].log_step = rises ? log_step_length : -log_step_length;
    }
    std::vector<std::size_t> all(values.size());
    std::iota(all.begin(), all.end(), 0);
    centre_ = predict({}, 0);
    tolerance_ = std::max(least_change, std::abs(predict(all, 0.01) / centre_ - 1));
  }

  void bisect(IndexSpan group) {
    if (group.empty()) return;
    const double change = predict(group, 1) / centre_ - 1;
    if (std::abs(change) <= tolerance_) return;
    if (group.size() == 1) {
      secants_[group.front()].change = change;
    } else {
      bisect(group.first(group.size() / 2));
      bisect(group.subspan(group.size() / 2));
    }
  }

  const std::vector<Secant>& secants() const { return secants_; }

 private:
  /// The prediction when each unknown in the group is moved by the fraction `part` of its step.
  double predict(IndexSpan group, double part) const {
    Values moved = values_;
    for (const std::size_t index : group) moved[index] *= std::exp(part * secants_[index].log_step);
    return point_.predict(unknowns_.candidate(moved), Precision::rough);
  }

  const DataPoint& point_;
  const Unknowns& unknowns_;
  const Values& values_;
  std::vector<Secant> secants_;
  double centre_ = 0;
  double tolerance_ = 0;
};

}  // namespace

DataPoint data_point_of(const ResolvedCase& resolved, std::string name, double measured_us,
                        double weight) {
  Level span = Level::core;
  for (const Location& location : *resolved.placement) {
    span = std::max(span, distance(resolved.placement->front(), location));
  }
  const Case& asked = resolved.asked;
  const std::vector<std::string_view> libraries = profile_names();
  const auto library = std::ranges::find(libraries, resolved.library->name()) - libraries.begin();
  return {std::move(name),
          measured_us,
          weight,
          {8 * static_cast<double>(library), 4 * static_cast<double>(span),
           static_cast<double>(position_of(asked.benchmark.op)), std::log2(asked.ranks),
           std::log2(asked.benchmark.bytes + line_bytes)},
          [resolved](const CandidateModel& candidate, Precision precision) {
            return candidate.simulate(resolved, precision);
          }};
}

std::vector<Secant> secants_of(const DataPoint& point, const Unknowns& unknowns,
                               const Values& values, const std::vector<Secant>& similar,
                               std::uint64_t seed) {
  SecantSearch search(point, unknowns, values, seed);
  std::vector<std::size_t> likely_idle;
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (!similar.empty() && similar[index].change == 0) {
      likely_idle.push_back(index);
    } else {
      search.bisect({&index, 1});
    }
  }
  search.bisect(likely_idle);
  return search.secants();
}

}  // namespace shmsim
