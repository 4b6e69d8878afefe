// Records which ranks used which bytes of each cache line, and which ranks missed on it.
#pragma once

#include <bitset>
#include <string>
#include <unordered_map>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "shmsim/sim/kernel/observer.hpp"

namespace shmsim::sim {

using LineBytes = std::bitset<line_bytes>;

std::vector<int> positions_in(const LineBytes& bytes);

struct LineUser {
  int rank;
  int misses = 0;
  bool wrote = false;
  LineBytes bytes;
};

struct LineReport {
  std::string region;
  std::size_t offset;
  int misses;
  Duration queued;  ///< Summed over all requests.
  /// Sorted by rank. For a falsely shared line, this lists only the ranks that take part in the
  /// false sharing.
  std::vector<LineUser> users;
};

/// `count` lines were found. `worst` holds the worst of them, worst first.
struct LineRanking {
  std::size_t count = 0;
  std::vector<LineReport> worst;
};

class LineStatistics {
 public:
  void add(const LineEvent& event);

  /// The lines for which a request queued behind another rank's, ranked by queueing time.
  LineRanking contended(std::size_t most) const;
  /// The lines on which two ranks missed although they used disjoint bytes, and at least one of
  /// them wrote. Ranked by misses.
  LineRanking falsely_shared(std::size_t most) const;

 private:
  struct Use {
    const std::string* region;
    std::size_t offset;
    int misses = 0;
    Duration queued{};
    boost::container::small_vector<LineUser, 2> users;
  };
  using Lines = std::unordered_map<std::uintptr_t, Use>;

  template <class Keep, class Badness>
  LineRanking rank_lines(std::size_t most, Keep keep, Badness badness) const;

  Lines lines_;                                             // By line number.
  std::unordered_map<std::uintptr_t, std::string> labels_;  // By the allocation's address.
};

}  // namespace shmsim::sim
