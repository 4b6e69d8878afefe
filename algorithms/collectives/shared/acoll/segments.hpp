// acoll's barrier, and its bcast and allreduce of short vectors, on shared memory.
//
// The leader of each NUMA node owns a segment with a buffer and a line for each rank's flag.
// Members signal in their leader's segment, and leaders in that of rank 0. Flags are 64 bytes
// apart, so two ranks' flags make a pair of lines.
#pragma once

#include <deque>

#include "shmsim/algorithms/collectives/shared/acoll/steps.hpp"
#include "shmsim/algorithms/collectives/shared/shared_plan.hpp"

namespace shmsim::collectives {

template <Transport T>
class AcollSegments : public AcollGroups {
 public:
  static constexpr std::size_t buffer_bytes = 8 * kib;

  /// A slot is a further buffer for each member of the segment's group.
  AcollSegments(const Team<T>& team, Level level, bool has_slots = false)
      : AcollGroups(team.comm, level), team_(team) {
    for (int group = 0; const int leader : leaders()) {
      const std::size_t slots = has_slots ? members(group++).size() : 0;
      blocks_.emplace_back(team.transport, team.comm.group(),
                           buffers_at() + (1 + slots) * buffer_bytes, Home::with(leader),
                           "the segments of acoll_shm");
    }
  }

  /// A segment has two sets of flags.
  Word* flag(int segment, int rank, int set = 0) const {
    return word_at(blocks_[segment].data() + (set * team_.size + rank) * line_bytes);
  }
  Bytes buffer(int segment, std::size_t bytes) const { return slot(segment, -1, bytes); }
  Bytes slot(int segment, int position, std::size_t bytes) const {
    return {blocks_[segment].data() + buffers_at() + (1 + position) * buffer_bytes, bytes};
  }

  void await_flags(std::span<const int> ranks, int segment, std::uint64_t least,
                   int set = 0) const {
    team_.wait_for_each(ranks, team_.rank, least,
                        [&](int rank) { return flag(segment, rank, set); });
  }

  /// Waits for the flags of all the ranks that this leader serves.
  void await_followers(std::uint64_t least) const {
    if (team_.rank == 0) await_flags(leaders(), 0, least);
    await_flags(members(), own(), least);
  }

  /// The segment in which this rank signals to the rank that serves it.
  int above() const { return leads() ? 0 : own(); }
  const Word* flag_above() const { return flag(above(), leaders()[above()]); }

 private:
  std::size_t buffers_at() const { return round_up(2 * team_.size * line_bytes, page_bytes); }

  Team<T> team_;
  std::deque<SharedBlock<T>> blocks_;
};

inline constexpr Parameter acoll_by{.name = "by",
                                    .help = "The parts that form groups",
                                    .preset = "numa",
                                    .kind = Parameter::Kind::word,
                                    .words = "numa|none"};

inline Level acoll_level(const Arguments& arguments) {
  return arguments.text(acoll_by) == "numa" ? Level::numa : Level::node;
}

template <Transport T>
class AcollShmBarrier final : public Plan {
 public:
  AcollShmBarrier(const Team<T>& team, const Arguments& arguments)
      : team_(team), segments_(team, acoll_level(arguments)) {}

  void run(const Call& /*call*/) override {
    ++episode_;
    if (segments_.leads()) segments_.await_followers(episode_);
    if (team_.rank != 0) {
      team_.transport.store(segments_.flag(segments_.above(), team_.rank), episode_, release);
      team_.wait_for(segments_.flag_above(), episode_);
    }
    if (segments_.leads()) {
      team_.transport.store(segments_.flag(segments_.own(), team_.rank), episode_, release);
    }
  }

 private:
  Team<T> team_;
  AcollSegments<T> segments_;
  std::uint64_t episode_ = 0;
};

/// Data go from rank 0's buffer to the other leaders' buffers. A leader waits until all whom it
/// serves have copied them.
template <Transport T>
class AcollShmBcast final : public Plan {
 public:
  AcollShmBcast(const Team<T>& team, const Arguments& /*arguments*/)
      : team_(team), segments_(team, Level::numa) {}

  void run(const Call& call) override {
    for_each_chunk(call.out.size(), AcollSegments<T>::buffer_bytes,
                   [&](Extent part) { bcast(part.of(call.out)); });
  }

 private:
  void bcast(Bytes data) {
    ++step_;
    const Bytes own = segments_.buffer(segments_.own(), data.size());
    if (team_.rank == 0) {
      team_.copy(own.data(), data);
    } else {
      const Bytes above = segments_.buffer(segments_.above(), data.size());
      team_.wait_for(segments_.flag_above(), step_);
      team_.copy(data.data(), above);
      if (segments_.leads()) team_.copy(own.data(), above);
      team_.transport.store(segments_.flag(segments_.above(), team_.rank), step_, release);
    }
    if (!segments_.leads()) return;
    team_.transport.store(segments_.flag(segments_.own(), team_.rank), step_, release);
    team_.transport.fence(seq_cst);
    segments_.await_followers(step_);
  }

  Team<T> team_;
  AcollSegments<T> segments_;
  std::uint64_t step_ = 0;
};

/// Each leader combines its members' slots, and then all leaders' buffers. It sends the result to
/// its members in messages.
template <Transport T>
class AcollShmAllreduce final : public Plan {
 public:
  AcollShmAllreduce(const Team<T>& team, const Arguments& /*arguments*/)
      : team_(team), segments_(team, Level::numa, /*has_slots=*/true) {}

  void run(const Call& call) override {
    for_each_chunk(call.in.size(), AcollSegments<T>::buffer_bytes,
                   [&](Extent part) { allreduce(call, part.of(call.in), part.of(call.out)); });
  }

 private:
  /// A barrier of some ranks on one set of flags in the segment of the first.
  struct Meeting {
    std::span<const int> ranks;
    int segment;
    int set;
    std::uint64_t episode = 0;
  };

  /// The first rank begins by writing its flag's old value again, which the others then fetch.
  void meet(Meeting& meeting) {
    const auto& [ranks, segment, set, episode] = meeting;
    Word* first = segments_.flag(segment, ranks.front(), set);
    ++meeting.episode;
    if (team_.rank == ranks.front()) {
      team_.transport.store(first, episode - 1, release);
      segments_.await_flags(ranks, segment, episode, set);
      team_.transport.store(first, episode, release);
    } else {
      team_.wait_for(first, episode - 1);
      team_.transport.store(segments_.flag(segment, team_.rank, set), episode, release);
      team_.wait_for(first, episode);
    }
  }

  void allreduce(const Call& call, ConstBytes in, Bytes out) {
    Comm& comm = team_.comm;
    const int own = segments_.own();
    const auto groups = static_cast<int>(segments_.leaders().size());
    if (segments_.leads() && groups > 1) meet(of_leaders_);
    team_.copy(segments_.slot(own, segments_.position(), in.size()).data(), in);
    meet(of_members_);
    if (!segments_.leads()) return comm.recv(out, segments_.members().front());

    const Bytes partial = segments_.buffer(own, in.size());
    team_.copy(partial.data(), segments_.slot(own, 0, in.size()));
    for (int position = 1; position < std::ssize(segments_.members()); ++position) {
      comm.combine(partial, partial, segments_.slot(own, position, in.size()), call);
    }
    if (groups > 1) meet(of_leaders_);
    // All leaders combine in the same order, so that they get the same floating-point result.
    team_.copy(out.data(), segments_.buffer(0, in.size()));
    for (int group = 1; group < groups; ++group) {
      comm.combine(out, out, segments_.buffer(group, in.size()), call);
    }
    Requests sending;
    for (const int member : segments_.members().subspan(1))
      sending.push_back(comm.isend(out, member));
    comm.wait_all(sending);
  }

  Team<T> team_;
  AcollSegments<T> segments_;
  Meeting of_members_{segments_.members(), segments_.own(), 0};
  Meeting of_leaders_{segments_.leaders(), 0, 1};
};

}  // namespace shmsim::collectives
