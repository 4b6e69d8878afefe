// Results that are the same on all ranks of a group, kept once for those that share a process.
//
// A native rank has its process to itself, and works everything out. Simulated ranks are all in
// one, where a table of P entries for each of them would not fit. Each still pays for the work.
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
  /// `sharers` is the size of the group, or 1.
  explicit Commons(int sharers) : turns_(sharers) {}

  bool is_shared() const { return turns_.size() > 1; }

  /// All members ask for the same things in the same order. The first calls `make`, which must not
  /// use the transport, and the others get the same object.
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

  std::vector<std::uint64_t> turns_;  // How much each member has asked for.
  std::map<std::uint64_t, Entry> entries_;
};

}  // namespace shmsim
