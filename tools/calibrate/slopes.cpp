#include "shmsim/tools/calibrate/slopes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"

namespace shmsim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Features, group, labels, coordinates)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Slopes, features, secants)

namespace {

constexpr int slopes_version = 1;
constexpr std::size_t max_slopes_bytes = 256 * mib;

/// The distance that slopes gain if the unknowns behind all their time have moved by a factor of e.
constexpr double staleness_per_log_step = 3;
/// Slopes from this far away are half as good as a measurement's own.
constexpr double half_loss_distance = 4;
/// Slopes are taken while they save this much loss for each unit of their cost. The loss of each
/// measurement counts with its weight, relative to the mean weight in its group.
constexpr double least_gain = 0.2;
/// A time cannot fall below this share of what it was, however the unknowns have moved.
constexpr double least_remaining_share = 0.1;

/// How much is lost by borrowing slopes over a distance, from 0 to 1.
double loss_over(double apart) {
  return 1 - 1 / (1 + std::pow(apart / half_loss_distance, 2));
}

}  // namespace

std::vector<Slopes> read_slopes(const std::filesystem::path& path) {
  if (std::error_code absent; !exists(path, absent)) return {};
  try {
    const auto file = nlohmann::json::parse(read_text_file(path, max_slopes_bytes));
    auto all = file.at("slopes").get<std::vector<Slopes>>();
    const auto is_sound = [](const Slopes& slopes) {
      return std::ranges::all_of(slopes.secants, [](const auto& named) {
        return named.second.value > 0 && named.second.log_step != 0;
      });
    };
    if (file.at("version") == slopes_version && std::ranges::all_of(all, is_sound)) return all;
  } catch (const nlohmann::json::exception&) {  // NOLINT(bugprone-empty-catch): refused below.
  }
  throw InputError("{} does not hold slopes of this version of shmsim; name a new file",
                   path.string());
}

std::string format_slopes(const std::vector<Slopes>& slopes) {
  return nlohmann::json{{"version", slopes_version}, {"slopes", slopes}}.dump() + '\n';
}

GroupSlopes::GroupSlopes(std::span<const Slopes> all, const std::string& group,
                         std::span<const std::size_t> affecting, const Unknowns& unknowns,
                         const Values& values, const std::vector<bool>& is_rate) {
  for (const Slopes& slopes : all) {
    const auto is_covered = [&](std::size_t at) {
      return slopes.secants.contains(unknowns[at].key);
    };
    if (slopes.features.group != group || !std::ranges::all_of(affecting, is_covered)) continue;
    Known& known = known_.emplace_back(Known{slopes.features});
    for (std::size_t time = 0; time < known.shares.size(); ++time) {
      std::vector<double>& shares = known.shares[time];
      shares.resize(unknowns.size());
      double ratio = 1;  // Of the time now to the time when the slopes were taken.
      for (const std::size_t index : affecting) {
        const Secant& secant = slopes.secants.at(unknowns[index].key);
        const double sign = is_rate[index] ? -1 : 1;
        const double share_then = secant.change[time] / std::expm1(sign * secant.log_step);
        const double moved = std::log(values[index] / secant.value);
        shares[index] = share_then * std::exp(sign * moved);
        ratio += shares[index] - share_then;
        if (time == 0) known.staleness += staleness_per_log_step * std::abs(share_then * moved);
      }
      for (double& share : shares) share /= std::max(ratio, least_remaining_share);
    }
  }
}

double GroupSlopes::distance_to_nearest(const Features& features) const {
  double nearest = std::numeric_limits<double>::infinity();
  for (const Known& known : known_) {
    nearest = std::min(nearest, distance(features, known.features) + known.staleness);
  }
  return nearest;
}

GroupSlopes::Shares GroupSlopes::shares_at(const Features& features) const {
  if (const auto own = std::ranges::find(known_, features, &Known::features); own != known_.end()) {
    return own->shares;
  }
  // Weighing by the inverse distance interpolates linearly between a smaller and a larger size.
  const double reach = 2 * distance_to_nearest(features);
  Shares sums;
  double total = 0;
  for (const Known& known : known_) {
    const double apart = distance(features, known.features) + known.staleness;
    if (apart > reach || std::isinf(apart)) continue;
    const double weight = 1 / apart;
    total += weight;
    for (std::size_t time = 0; time < sums.size(); ++time) {
      sums[time].resize(known.shares[time].size());
      for (std::size_t index = 0; index < sums[time].size(); ++index) {
        sums[time][index] += weight * known.shares[time][index];
      }
    }
  }
  for (std::vector<double>& shares : sums) {
    for (double& share : shares) share /= total;
  }
  return sums;
}

std::vector<std::size_t> GroupSlopes::choose(std::span<const Candidate> candidates) const {
  const std::size_t count = candidates.size();
  std::vector<double> losses;
  std::vector<std::vector<float>> losses_with(count);  // Of each candidate, if one had slopes.
  double mean_weight = 0;
  for (std::size_t index = 0; index < count; ++index) {
    const Features& features = candidates[index].features;
    losses.push_back(loss_over(distance_to_nearest(features)));
    for (const Candidate& other : candidates) {
      losses_with[index].push_back(
          static_cast<float>(loss_over(distance(features, other.features))));
    }
    mean_weight += candidates[index].weight / static_cast<double>(count);
  }

  std::vector<std::size_t> chosen;
  while (chosen.size() < count) {
    std::vector<double> gains(count);
    for (std::size_t index = 0; index < count; ++index) {
      for (std::size_t other = 0; other < count; ++other) {
        const double saved = std::max(0.0, losses[other] - losses_with[index][other]);
        gains[index] += candidates[other].weight * saved;
      }
      gains[index] /= mean_weight * candidates[index].cost;
    }
    const auto best = static_cast<std::size_t>(std::ranges::max_element(gains) - gains.begin());
    if (gains[best] < least_gain && (!known_.empty() || !chosen.empty())) break;
    chosen.push_back(best);
    for (std::size_t other = 0; other < count; ++other) {
      losses[other] = std::min<double>(losses[other], losses_with[best][other]);
    }
  }
  return chosen;
}

}  // namespace shmsim
