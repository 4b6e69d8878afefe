#include "shmsim/tools/replay/arrival_times.hpp"

#include <algorithm>

namespace shmsim {

std::shared_ptr<Arrivals> ArrivalTimes::of_message(Side side, std::uint64_t own, std::uint64_t peer,
                                                   std::uint32_t comm, std::uint32_t tag,
                                                   Instant now) {
  const bool sends = side == Side::sender;
  auto& [sent, posted] = by_pair_[sends ? own << 32 | peer : peer << 32 | own];
  std::list<Unmatched>& others = sends ? posted : sent;
  const auto other = std::ranges::find(others, std::pair(comm, tag), &Unmatched::comm_and_tag);
  std::shared_ptr<Arrivals> arrivals;
  if (other != others.end()) {
    arrivals = std::move(other->arrivals);
    others.erase(other);
  } else {
    arrivals = std::make_shared<Arrivals>();
    (sends ? sent : posted).push_back({{comm, tag}, arrivals});
  }
  arrivals->times.push_back(now);
  return arrivals;
}

std::shared_ptr<Arrivals> ArrivalTimes::of_collective(Series series, std::uint64_t number,
                                                      int ranks, Instant now) {
  const auto [entry, is_first] = collectives_.try_emplace({series, number});
  if (is_first) entry->second = std::make_shared<Arrivals>();
  std::shared_ptr<Arrivals> arrivals = entry->second;
  arrivals->times.push_back(now);
  if (std::ssize(arrivals->times) == ranks) collectives_.erase(entry);
  return arrivals;
}

}  // namespace shmsim
