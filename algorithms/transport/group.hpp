// Sets of a job's ranks, and tables with an entry for each rank.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <unordered_map>
#include <vector>

namespace shmsim {

/// Stands for any rank, as the source of a receive.
inline constexpr int any_source = -1;

/// An ordered set of a job's ranks. Copies share one list.
class Group {
 public:
  /// Two groups that have a rank in common never have the same `context` at the same time.
  Group(std::vector<int> job_ranks, std::uint32_t context)
      : size_(static_cast<int>(job_ranks.size())), context_(context) {
    std::vector<int> members(size_);
    std::iota(members.begin(), members.end(), 0);
    std::ranges::sort(members, {}, [&](int member) { return job_ranks[member]; });
    lists_ = std::make_shared<const Lists>(Lists{std::move(job_ranks), std::move(members)});
  }

  static Group whole_job(int size) { return Group(size); }

  Group with_context(std::uint32_t context) const {
    Group duplicate = *this;
    duplicate.context_ = context;
    return duplicate;
  }

  int size() const { return size_; }
  std::uint32_t context() const { return context_; }

  int job_rank(int member) const { return lists_ ? lists_->job_ranks[member] : member; }

  /// The position of a rank in the group, or -1.
  int member(int rank) const {
    if (!lists_) return rank;
    const auto found = std::ranges::lower_bound(lists_->members_by_job_rank, rank, {},
                                                [this](int member) { return job_rank(member); });
    return found != lists_->members_by_job_rank.end() && job_rank(*found) == rank ? *found : -1;
  }

 private:
  struct Lists {
    std::vector<int> job_ranks;
    std::vector<int> members_by_job_rank;
  };

  explicit Group(int size) : size_(size) {}

  // Null for the whole job, whose members are the job's ranks.
  std::shared_ptr<const Lists> lists_;
  int size_;
  std::uint32_t context_ = 0;
};

/// State for each peer, which is created when the peer is first used. This is a dense table, for
/// the ranks of one node.
template <class State>
class PerPeer {
 public:
  explicit PerPeer(int peers) : states_(peers) {}

  State& operator[](int peer) {
    State* state = find(peer);
    return state != nullptr ? *state : create(peer);
  }

  State* find(int peer) const { return states_[peer].get(); }

 private:
  [[gnu::noinline]] State& create(int peer) { return *(states_[peer] = std::make_unique<State>()); }

  std::vector<std::unique_ptr<State>> states_;
};

/// The same in a hash table, for the ranks of many nodes. It is slower, but unused peers take no
/// memory.
template <class State>
class PerPeerSparse {
 public:
  explicit PerPeerSparse(int /*peers*/) {}

  State& operator[](int peer) { return states_[peer]; }

 private:
  std::unordered_map<int, State> states_;
};

}  // namespace shmsim
