// Reaches the private buffers of a team's other ranks, by the library's single-copy mechanism.
#pragma once

#include "shmsim/algorithms/collectives/shared/shared_plan.hpp"
#include "shmsim/algorithms/p2p/single_copy.hpp"

namespace shmsim {

template <Transport T>
class PeerMemory {
 public:
  explicit PeerMemory(const Team<T>& team)
      : team_(team), single_copy_(team.transport, team.comm.library().messaging()) {}

  bool can_map() const { return single_copy_.protocol() == Protocol::xpmem; }

  std::byte* map(int rank, RemoteAddress address, std::size_t bytes) {
    look_up_mapping();
    return single_copy_.mapped(team_.comm.group().job_rank(rank), address, bytes);
  }

  void read(Bytes to, int rank, RemoteAddress from) {
    if (can_map() && !to.empty()) look_up_mapping();
    single_copy_.read(to, team_.comm.group().job_rank(rank), from);
  }

  void write(int rank, RemoteAddress to, ConstBytes from) {
    if (can_map() && !from.empty()) look_up_mapping();
    single_copy_.write(team_.comm.group().job_rank(rank), to, from);
  }

  /// Returns a rank's data where it lies if that can be mapped, and otherwise a copy in `space`.
  ConstBytes fetch(int rank, RemoteAddress from, Bytes space) {
    if (can_map() && !space.empty()) return {map(rank, from, space.size()), space.size()};
    read(space, rank, from);
    return space;
  }

 private:
  /// Mappings are kept, but the library still has to look one up each time.
  void look_up_mapping() {
    team_.transport.charge(team_.comm.library().messaging().overheads.rendezvous);
  }

  Team<T> team_;
  SingleCopy<T> single_copy_;
};

}  // namespace shmsim
