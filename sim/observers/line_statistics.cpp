#include "shmsim/sim/observers/line_statistics.hpp"

#include <algorithm>

namespace shmsim::sim {
namespace {

bool are_apart(const LineUser& a, const LineUser& b) {
  return a.misses > 0 && b.misses > 0 && (a.wrote || b.wrote) && (a.bytes & b.bytes).none();
}

}  // namespace

std::vector<int> positions_in(const LineBytes& bytes) {
  std::vector<int> positions;
  for (std::size_t position = 0; position < bytes.size(); ++position) {
    if (bytes[position]) positions.push_back(static_cast<int>(position));
  }
  return positions;
}

void LineStatistics::add(const LineEvent& event) {
  const auto [entry, is_new] = lines_.try_emplace(event.address / line_bytes);
  Use& use = entry->second;
  if (is_new) {
    use.region = &labels_.try_emplace(event.address - event.offset, event.region).first->second;
    use.offset = event.offset / line_bytes * line_bytes;
  }
  auto user = std::ranges::lower_bound(use.users, event.rank, {}, &LineUser::rank);
  if (user == use.users.end() || user->rank != event.rank) {
    user = use.users.insert(user, LineUser{event.rank});
  }
  user->bytes |= ~LineBytes() >> (line_bytes - event.bytes) << event.offset % line_bytes;
  user->wrote |= event.writing;
  if (!event.missed) return;
  ++user->misses;
  ++use.misses;
  use.queued += event.queued;
}

// Ranks the lines that have at least one user for which `keep` is true, and lists only such users.
template <class Keep, class Badness>
LineRanking LineStatistics::rank_lines(std::size_t most, Keep keep, Badness badness) const {
  std::vector<const Lines::value_type*> found;
  for (const Lines::value_type& line : lines_) {
    const Use& use = line.second;
    if (std::ranges::any_of(use.users, [&](const LineUser& user) { return keep(use, user); })) {
      found.push_back(&line);
    }
  }
  std::ranges::sort(found, {}, [&](const Lines::value_type* line) {
    return std::pair(-badness(line->second), line->first);
  });

  LineRanking ranking{found.size()};
  found.resize(std::min(most, found.size()));
  for (const Lines::value_type* line : found) {
    const Use& use = line->second;
    ranking.worst.push_back({*use.region, use.offset, use.misses, use.queued});
    std::ranges::copy_if(use.users, std::back_inserter(ranking.worst.back().users),
                         [&](const LineUser& user) { return keep(use, user); });
  }
  return ranking;
}

LineRanking LineStatistics::contended(std::size_t most) const {
  const auto queued = [](const Use& use, const LineUser& /*user*/) {
    return use.queued > Duration{} && use.users.size() > 1;
  };
  return rank_lines(most, queued, [](const Use& use) { return use.queued; });
}

LineRanking LineStatistics::falsely_shared(std::size_t most) const {
  const auto is_apart = [](const Use& use, const LineUser& user) {
    return std::ranges::any_of(use.users,
                               [&](const LineUser& other) { return are_apart(user, other); });
  };
  return rank_lines(most, is_apart, [](const Use& use) { return use.misses; });
}

}  // namespace shmsim::sim
