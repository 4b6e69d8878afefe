#include "shmsim/tools/replay/meetings.hpp"

#include <algorithm>

namespace shmsim {

std::shared_ptr<Meeting> Meetings::of_message(Side side, std::uint64_t own, std::uint64_t peer,
                                              std::uint32_t comm, std::uint32_t tag, Instant now) {
  const bool sends = side == Side::sender;
  auto& [sent, posted] = by_pair_[sends ? own << 32 | peer : peer << 32 | own];
  std::deque<Unmatched>& others = sends ? posted : sent;
  const auto other = std::ranges::find(others, std::pair(comm, tag), &Unmatched::comm_and_tag);
  std::shared_ptr<Meeting> meeting;
  if (other != others.end()) {
    meeting = std::move(other->meeting);
    others.erase(other);
  } else {
    meeting = std::make_shared<Meeting>();
    (sends ? sent : posted).push_back({{comm, tag}, meeting});
  }
  meeting->arrivals.push_back(now);
  return meeting;
}

std::shared_ptr<Meeting> Meetings::of_collective(std::uint32_t comm, std::uint64_t number,
                                                 int ranks, Instant now) {
  const auto [entry, is_first] = collectives_.try_emplace({comm, number});
  if (is_first) entry->second = std::make_shared<Meeting>();
  std::shared_ptr<Meeting> meeting = entry->second;
  meeting->arrivals.push_back(now);
  if (std::ssize(meeting->arrivals) == ranks) collectives_.erase(entry);
  return meeting;
}

}  // namespace shmsim
