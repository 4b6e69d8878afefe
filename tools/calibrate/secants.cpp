#include "shmsim/tools/calibrate/secants.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace shmsim {
namespace {

constexpr double log_probe = 0.35;
constexpr double least_change = 0.002;

using Group = std::span<const std::size_t>;

class Prober {
 public:
  Prober(const Datum& datum, const Unknowns& unknowns, const Values& values, std::uint64_t seed)
      : datum_(datum), unknowns_(unknowns), values_(values), secants_(values.size()) {
    // Each step goes up or down at random. All secants share one end, and its error would otherwise
    // bias all slopes in the same direction.
    std::mt19937_64 random(seed);
    for (std::size_t index = 0; index < values.size(); ++index) {
      const bool can_rise = values[index] * std::exp(log_probe) <= unknowns[index].max;
      const bool can_fall = values[index] * std::exp(-log_probe) >= unknowns[index].min;
      const bool rises = random() % 2 == 0 ? can_rise : !can_fall;
      secants_[index].log_step = rises ? log_probe : -log_probe;
    }
    std::vector<std::size_t> all(values.size());
    std::iota(all.begin(), all.end(), 0);
    centre_ = predict({}, 0);
    tolerance_ = std::max(least_change, std::abs(predict(all, 0.01) / centre_ - 1));
  }

  void probe(Group group) {
    if (group.empty()) return;
    const double change = predict(group, 1) / centre_ - 1;
    if (std::abs(change) <= tolerance_) return;
    if (group.size() == 1) {
      secants_[group.front()].change = change;
    } else {
      probe(group.first(group.size() / 2));
      probe(group.subspan(group.size() / 2));
    }
  }

  const std::vector<Secant>& secants() const { return secants_; }

 private:
  /// The prediction when each unknown in the group is moved by the fraction `part` of its step.
  double predict(Group group, double part) const {
    Values moved = values_;
    for (const std::size_t index : group) moved[index] *= std::exp(part * secants_[index].log_step);
    return datum_.predict(unknowns_.candidate(moved), Precision::rough);
  }

  const Datum& datum_;
  const Unknowns& unknowns_;
  const Values& values_;
  std::vector<Secant> secants_;
  double centre_ = 0;
  double tolerance_ = 0;
};

}  // namespace

std::vector<Secant> secants_of(const Datum& datum, const Unknowns& unknowns, const Values& values,
                               const std::vector<Secant>& similar, std::uint64_t seed) {
  Prober prober(datum, unknowns, values, seed);
  std::vector<std::size_t> likely_idle;
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (!similar.empty() && similar[index].change == 0) {
      likely_idle.push_back(index);
    } else {
      prober.probe({&index, 1});
    }
  }
  prober.probe(likely_idle);
  return prober.secants();
}

}  // namespace shmsim
