// The context ids that one rank is using. A message matches only within its context.
#pragma once

#include <cstdint>

#include <boost/container/flat_set.hpp>

#include "shmsim/algorithms/p2p/endpoint.hpp"

namespace shmsim {

class ContextIds {
 public:
  /// Ids from this one up are for the communicators that algorithms create internally. They need
  /// their own range, because one can be created during an agreement on an id for the application.
  static constexpr std::uint32_t first_internal = max_context / 2 + 1;

  bool is_free(std::uint32_t id) const { return !taken_.contains(id); }
  std::uint32_t lowest_free(std::uint32_t from) const {
    while (!is_free(from)) ++from;
    return from;
  }
  std::uint32_t highest_taken() const { return *taken_.rbegin(); }

  void take(std::uint32_t id) { taken_.insert(id); }
  void free(std::uint32_t id) { taken_.erase(id); }

  /// The last internal id that was assigned. Internal ids are never reused.
  std::uint32_t last_internal = first_internal - 1;

 private:
  boost::container::flat_set<std::uint32_t> taken_{0};  // Id 0 belongs to the whole job.
};

class Comm;

/// Collective. Returns an id that is free on every rank of `parent`, by the method that its library
/// uses. Throws RunError if that method has run out of ids.
std::uint32_t agree_on_context_id(Comm& parent);

}  // namespace shmsim
