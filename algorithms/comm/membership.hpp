// The data that is the same on all ranks of a communicator.
#pragma once

#include <algorithm>
#include <any>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <type_traits>
#include <vector>

#include "shmsim/algorithms/transport/group.hpp"
#include "shmsim/base/location.hpp"

namespace shmsim {

/// Computes a result that is the same on all ranks of a group only once in each process.
///
/// A native rank has its own process, and computes every result itself. Simulated ranks share one
/// process, where a table of P entries for each rank would not fit in memory. Each rank is still
/// charged the simulated time for the work.
class ComputeOnce {
 public:
  /// `sharers` is the size of the group if its ranks share a process, and otherwise 1.
  explicit ComputeOnce(int sharers) : requests_(sharers) {}

  bool is_shared() const { return requests_.size() > 1; }

  /// All members must request the same results in the same order. The first to ask calls `make`,
  /// which must not use the transport. The others get the same object.
  template <class Make, class Result = std::invoke_result_t<Make>>
  std::shared_ptr<Result> get(int member, Make make) {
    if (!is_shared()) return std::make_shared<Result>(make());
    const auto position = entries_.try_emplace(requests_[member]++).first;
    Entry& entry = position->second;
    if (!entry.result.has_value()) entry.result = std::make_shared<Result>(make());
    auto result = std::any_cast<std::shared_ptr<Result>>(entry.result);
    if (++entry.readers == requests_.size()) entries_.erase(position);
    return result;
  }

 private:
  struct Entry {
    std::any result;
    std::size_t readers = 0;
  };

  std::vector<std::uint64_t> requests_;  // The number of results that each member has requested.
  std::map<std::uint64_t, Entry> entries_;
};

/// How widely a set of ranks is spread over the hardware.
struct Spread {
  /// The smallest part of a node that holds all the ranks, or `node` if they are on several.
  Level span = Level::core;
  int nodes = 1;

  template <class LocationOf>
  static Spread of(int ranks, LocationOf location_of) {
    const Location first = location_of(0);
    Level farthest = Level::core;
    std::set<int> used{first.node};
    for (int rank = 1; rank < ranks; ++rank) {
      const Location other = location_of(rank);
      farthest = std::max(farthest, distance(first, other));
      used.insert(other.node);
    }
    return {used.size() > 1 ? Level::node : farthest, static_cast<int>(used.size())};
  }
};

struct Membership {
  Group group;
  Spread spread;
  ComputeOnce compute_once;

  /// Returns the data for another communicator of the same ranks.
  Membership duplicate() const {
    return {group, spread, ComputeOnce(compute_once.is_shared() ? group.size() : 1)};
  }
};

}  // namespace shmsim
