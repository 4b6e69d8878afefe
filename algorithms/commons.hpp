// Computes a result that is the same on all ranks of a group only once in each process.
//
// A native rank has its own process, and computes every result itself. Simulated ranks share one
// process, where a table of P entries for each rank would not fit in memory. Each rank is still
// charged the simulated time for the work.
#pragma once

#include <any>
#include <cstdint>
#include <map>
#include <memory>
#include <type_traits>
#include <vector>

namespace shmsim {

class Commons {
 public:
  /// `sharers` is the size of the group if its ranks share a process, and otherwise 1.
  explicit Commons(int sharers) : turns_(sharers) {}

  bool is_shared() const { return turns_.size() > 1; }

  /// All members must request the same results in the same order. The first to ask calls `make`,
  /// which must not use the transport. The others get the same object.
  template <class Make, class Result = std::invoke_result_t<Make>>
  std::shared_ptr<Result> once(int member, Make make) {
    if (!is_shared()) return std::make_shared<Result>(make());
    const auto position = entries_.try_emplace(turns_[member]++).first;
    Entry& entry = position->second;
    if (!entry.result.has_value()) entry.result = std::make_shared<Result>(make());
    auto result = std::any_cast<std::shared_ptr<Result>>(entry.result);
    if (++entry.takers == turns_.size()) entries_.erase(position);
    return result;
  }

 private:
  struct Entry {
    std::any result;
    std::size_t takers = 0;
  };

  std::vector<std::uint64_t> turns_;  // The number of results that each member has requested.
  std::map<std::uint64_t, Entry> entries_;
};

}  // namespace shmsim
