#include "shmsim/tools/tune/anomalies.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace shmsim {
namespace {

constexpr double steep = 1.5;
constexpr double clear_loss = 1.1;

/// An algorithm that only calls other collectives, for which the library selects the algorithms.
struct ComposedAlgorithm {
  Collective collective;
  std::string_view algorithm;
  std::string_view parts;
};
constexpr std::array<ComposedAlgorithm, 5> compositions{{
    {Collective::allreduce, "nonoverlapping", "reduce and bcast"},
    {Collective::allreduce, "reduce_scatter_allgather", "reduce_scatter and allgather"},
    {Collective::allgather, "linear", "gather and bcast"},
    {Collective::reduce_scatter, "non-overlapping", "reduce and scatter"},
    {Collective::reduce_scatter_block, "basic_linear", "reduce and scatter"},
}};

/// Describes the change of algorithm or protocol between two sizes. Empty if there is none.
std::string change_between(const Measurement& below, const Measurement& above) {
  if (below.ran != above.ran) return fmt::format(", as {} replaces {}", above.ran, below.ran);
  if (below.protocol == above.protocol) return {};
  return fmt::format(", as the protocol changes from {} to {}",
                     protocol_names[static_cast<std::size_t>(below.protocol)],
                     protocol_names[static_cast<std::size_t>(above.protocol)]);
}

}  // namespace

std::optional<Anomaly> byte_cliff(SeriesTimer& timer, std::size_t config, std::size_t low,
                                  std::size_t high) {
  const auto growth = [&](std::size_t from, std::size_t to) {
    return timer.time(config, default_choice, to) / timer.time(config, default_choice, from);
  };
  const auto change = [&] {
    return change_between(timer.measurement(config, default_choice, low),
                          timer.measurement(config, default_choice, high));
  };
  // A step up from an empty call is no cliff, and nor is a time that grows in proportion to size.
  if (low == 0) return std::nullopt;
  const double in_proportion = static_cast<double>(high) / static_cast<double>(low);
  if (change().empty() && growth(low, high) < in_proportion * clear_loss) return std::nullopt;

  while (growth(low, high) >= steep) {
    const std::size_t middle = timer.series().between(low, high);
    if (middle == low) {
      return Anomaly{Anomaly::Kind::byte_cliff, growth(low, high),
                     fmt::format("{} bytes take {:.1f} times as long as {}{}", high,
                                 growth(low, high), low, change())};
    }
    (growth(low, middle) > growth(middle, high) ? high : low) = middle;
  }
  return std::nullopt;
}

std::optional<Anomaly> rank_cliff(int ranks, double time, double time_without) {
  if (ranks < 3) return std::nullopt;
  const double growth = speedup_of(time, time_without);
  const double one_more_peer = (ranks - 1.0) / (ranks - 2.0);
  if (growth < steep * one_more_peer) return std::nullopt;
  return Anomaly{Anomaly::Kind::rank_cliff, growth,
                 fmt::format("{} ranks take {:.1f} times as long as {}", ranks, growth, ranks - 1)};
}

std::vector<Anomaly> losses_to_parts(SeriesTimer& timer, std::size_t config, std::size_t bytes) {
  const Series& series = timer.series();
  std::vector<Anomaly> anomalies;
  for (const auto& [collective, algorithm, parts] : compositions) {
    if (collective != series.collective()) continue;
    const std::string composed(algorithm);
    if (selection_of(series.case_of(config, composed, bytes)).steps.size() > 1) continue;
    const double loss =
        timer.time(config, default_choice, bytes) / timer.time(config, composed, bytes);
    if (loss < clear_loss) continue;
    anomalies.push_back({Anomaly::Kind::loses_to_parts, loss,
                         fmt::format("takes {:.1f} times as long as {}", loss, parts)});
  }
  return anomalies;
}

}  // namespace shmsim
