#include "shmsim/algorithms/collectives/shared/xhc/work_split.hpp"

#include <algorithm>

namespace shmsim::collectives {
namespace {

/// One round. The sizes are in elements.
struct XhcRound {
  std::size_t workers;
  std::size_t each;
  std::size_t excess;  ///< What does not divide evenly.
};

/// The sizes of a chunk, in elements.
struct XhcChunkLimits {
  std::size_t least;
  std::size_t most;

  /// The length of a round for `workers`, if `left` elements remain. If the next round would be too
  /// short to give all its workers a chunk, this one either absorbs it or leaves it more.
  std::size_t balanced_round(std::size_t left, std::size_t workers,
                             std::size_t next_workers) const {
    const std::size_t full = std::min(left, workers * most);
    const std::size_t after = left - full;
    if (after >= next_workers * least) return full;
    if (after / workers <= most / 10) return left;
    const std::size_t spare = full - std::min(full, workers * least);
    return full - std::min(spare, next_workers * least - after);
  }

  XhcRound divide(std::size_t length, std::size_t available, bool uniform) const {
    if (!uniform) return {length / most, most, length % most};
    const std::size_t workers = std::clamp<std::size_t>(length / least, 1, available);
    return {workers, length / workers, length % workers};
  }
};

bool leader_assists(XhcWorkSplit::Assist assist, bool in_top_group, bool in_first_round) {
  using enum XhcWorkSplit::Assist;
  return assist == all || (in_top_group && (assist == top || assist == top_and_first)) ||
         (in_first_round && (assist == first || assist == top_and_first));
}

}  // namespace

// There are three phases: the first round, as many equal rounds as fit, and a round for the rest.
void XhcWorkSplit::assign(std::vector<Extent>& chunks, Worker worker, std::size_t bytes,
                          std::size_t element_bytes) const {
  const XhcChunkLimits limits{min_chunk / element_bytes, chunk / element_bytes};
  const auto available_in = [&](int phase) -> std::size_t {
    return worker.members - (leader_assists(assist, worker.in_top_group, phase == 0) ? 0 : 1);
  };
  const auto take = [&](std::size_t first, std::size_t count) {
    chunks.push_back({first * element_bytes, count * element_bytes});
  };
  chunks.clear();
  const std::size_t elements = bytes / element_bytes;
  std::size_t at = 0;
  for (int phase = 0; at < elements; ++phase) {
    const std::size_t left = elements - at;
    const std::size_t available = available_in(phase);
    const std::size_t length = uniform && phase < 2
                                   ? limits.balanced_round(left, available, available_in(phase + 1))
                                   : std::min(left, available * limits.most);
    const auto [workers, each, excess] = limits.divide(length, available, uniform);
    const std::size_t stride = workers * each;
    const std::size_t rounds = phase == 1 && stride > 0 ? (left - excess) / stride : 1;
    const std::size_t end = at + rounds * stride;

    const std::size_t idle_leaders = worker.members - available;
    const auto member = static_cast<std::size_t>(worker.member);
    if (member >= idle_leaders) {
      const std::size_t turn = member - idle_leaders;
      for (std::size_t start = at; turn < workers && start < end; start += stride) {
        take(start + turn * each, each);
      }
      if (uniform && turn + 1 == workers) chunks.back().bytes += excess * element_bytes;
      if (!uniform && turn == workers && excess > 0) take(end, excess);
    }
    at = end + excess;
  }
}

}  // namespace shmsim::collectives
