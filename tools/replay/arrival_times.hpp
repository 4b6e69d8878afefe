// Tracks when each participant in a message or a collective arrived. Waiting before the last
// arrival is due to the application's load imbalance, which no library can shorten.
#pragma once

#include <array>
#include <list>
#include <map>
#include <memory>
#include <unordered_map>

#include <boost/container/small_vector.hpp>

#include "shmsim/algorithms/p2p/endpoint.hpp"

namespace shmsim {

struct Arrivals {
  /// The latest arrival up to `until`. A rank that finished then did not wait for later arrivals.
  Instant last_arrival(Instant until) const {
    Instant last;
    for (const Instant arrival : times) last = arrival <= until ? std::max(last, arrival) : last;
    return last;
  }

  boost::container::small_vector<Instant, 2> times;
  Bytes cells;  ///< Where the data are, if a message goes through a `PackingPipeline`.
};

class ArrivalTimes {
 public:
  enum class Side : std::uint8_t { sender, receiver };
  /// Collectives that all ranks start in one order: those with one communicator and tag.
  using Series = std::pair<std::uint32_t, std::uint32_t>;

  /// `own` and `peer` are ranks of the job.
  std::shared_ptr<Arrivals> of_message(Side side, std::uint64_t own, std::uint64_t peer,
                                       std::uint32_t comm, std::uint32_t tag, Instant now);
  /// `number` is the collective's position in its series.
  std::shared_ptr<Arrivals> of_collective(Series series, std::uint64_t number, int ranks,
                                          Instant now);

 private:
  struct Unmatched {
    std::pair<std::uint32_t, std::uint32_t> comm_and_tag;
    std::shared_ptr<Arrivals> arrivals;
  };

  std::unordered_map<std::uint64_t, std::array<std::list<Unmatched>, 2>> by_pair_;
  std::map<std::pair<Series, std::uint64_t>, std::shared_ptr<Arrivals>> collectives_;
};

}  // namespace shmsim
