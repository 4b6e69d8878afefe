#include "shmsim/models/memory/background_streams.hpp"

#include <algorithm>
#include <map>

namespace shmsim {
namespace {

/// A core streams some tens of kilobytes in this time, which is little beside an L3.
constexpr Duration eviction_interval = nanoseconds(2000);

}  // namespace

BackgroundStreams::BackgroundStreams(std::span<const Location> cores, RangeModel& range_model,
                                     Interconnect& interconnect)
    : range_model_(range_model) {
  // By link, the share of its time that it is busy.
  using Shares = std::map<int, double>;
  std::vector<Shares> unhindered;
  Shares demanded;
  for (const Location& core : cores) {
    CopyCost byte;
    range_model.charge_stream(core, 0, 1, byte);
    double ps_per_byte = std::max(byte.stream_ps, 1.0);
    for (const CopyCost::Load& load : byte.loads) {
      ps_per_byte = std::max(ps_per_byte, interconnect.link(load.link).ps_per_byte);
    }
    streams_.push_back({core, ps_per_byte});
    Shares& own = unhindered.emplace_back();
    for (const CopyCost::Load& load : byte.loads) {
      own[load.link] = interconnect.link(load.link).ps_per_byte / ps_per_byte;
      demanded[load.link] += own[load.link];
    }
  }

  // A stream waits at its busiest link with its whole demand. It reaches the others less often.
  Shares lasting;
  for (std::size_t stream = 0; stream < streams_.size(); ++stream) {
    double slowdown = 1;
    for (const auto& [link, share] : unhindered[stream]) {
      slowdown = std::max(slowdown, demanded[link]);
    }
    streams_[stream].ps_per_byte *= slowdown;
    for (const auto& [link, share] : unhindered[stream]) {
      lasting[link] += share * std::max(1.0, demanded[link]) / slowdown;
    }
  }
  for (const auto& [link, share] : lasting) {
    interconnect.link(link).sharing.join(Instant{}, Duration::max(), share, cores.front().thread);
  }
}

void BackgroundStreams::advance(Instant now) {
  if (now - updated_ < eviction_interval) return;
  const auto elapsed_ps = static_cast<double>((now - updated_).count());
  updated_ = now;
  for (const auto& [core, ps_per_byte] : streams_) {
    range_model_.pass_through(core, static_cast<std::size_t>(elapsed_ps / ps_per_byte));
  }
}

}  // namespace shmsim
