// One rank's communicators in a replay, by their numbers in the recording.
#pragma once

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/tools/replay/recording.hpp"

namespace shmsim {

class ReplayComms {
 public:
  /// Collective over the job.
  ReplayComms(Comm& world, const Recording& recorded);

  /// Throws RunError if this rank has no such communicator.
  Comm& operator[](std::uint32_t number) {
    return number == recording::world ? world_ : find(number);
  }

  void make(const Act& act);
  void free(std::uint32_t number) { made_.erase(number); }

 private:
  Comm& find(std::uint32_t number);
  /// The members of communicator `number`, as ranks of `parent`. Empty if this rank is not a
  /// member.
  std::vector<int> members_in(const Comm& parent, std::uint32_t number) const;
  void create(Comm& parent, std::uint32_t number);

  Comm& world_;
  const recording::Definitions& definitions_;
  std::map<std::uint32_t, std::unique_ptr<Comm>> made_;
};

}  // namespace shmsim
