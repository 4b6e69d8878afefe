// The shared memory through which the members of XHC's groups signal each other.
//
// Every word has one writer at a time, and calls are told apart by a sequence number. The layout is
// XHC's own, since it decides how many lines a call moves. Each row is 128 bytes:
//
//   for the group    leader_seq
//                    ack
//                    seq, and what the leader announces with it
//   for each member  ack
//                    seq, and what the member announces with it
//
// A reduction adds a buffer for each member. The members' rows and buffers may exist twice, as two
// slices that calls use in turn.
#pragma once

#include <map>
#include <optional>
#include <ranges>
#include <vector>

#include "shmsim/algorithms/collectives/shared/shared_plan.hpp"
#include "shmsim/algorithms/collectives/shared/xhc/hierarchy.hpp"

namespace shmsim::collectives {

/// How data get from one rank to another.
enum class XhcPath : std::uint8_t {
  inlined,      ///< In the line of the sequence number.
  cico,         ///< Copied into a shared buffer, and out of it.
  single_copy,  ///< Read straight from the other rank's memory.
};

inline XhcPath xhc_path(std::size_t bytes, std::size_t inline_max, std::size_t cico_max) {
  if (bytes <= inline_max) return XhcPath::inlined;
  return bytes <= cico_max ? XhcPath::cico : XhcPath::single_copy;
}

/// The line in which a leader announces a bcast. Inline data take the place of all but `seq`.
struct XhcLeaderLine {
  static constexpr std::size_t inline_max = line_bytes - sizeof(Word);
  std::byte* start;

  Word* seq() const { return word_at(start); }
  Word* rank() const { return seq() + 1; }
  Word* ready() const { return seq() + 2; }  ///< The bytes that members may copy.
  Word* address() const { return seq() + 3; }
  std::byte* data() const { return start + line_bytes - inline_max; }
};

/// The line in which a member joins a call. Inline data take the place of the last three words.
struct XhcMemberLine {
  static constexpr std::size_t inline_max = line_bytes - 3 * sizeof(Word);
  std::byte* start;

  Word* seq() const { return word_at(start); }
  Word* ready() const { return seq() + 1; }  ///< The bytes of its operand that others may read.
  Word* done() const { return seq() + 2; }   ///< It has combined all its chunks below this offset.
  Word* operand_address() const { return seq() + 3; }
  Word* result_address() const { return seq() + 4; }
  Word* rank() const { return seq() + 5; }
  std::byte* data() const { return start + line_bytes - inline_max; }
};

/// One group's shared memory, as one of its members sees it.
struct XhcGroup {
  static constexpr std::size_t row = padded_word_bytes;
  static constexpr std::size_t members_at = 3 * row;

  int id;
  int size;
  int own;  ///< The member that stands for this rank.
  int slices;
  std::size_t buffer_bytes;
  std::byte* start = nullptr;
  int slice = 0;

  std::size_t bytes() const { return members_at + slices * size * (2 * row + buffer_bytes); }
  auto members() const { return std::views::iota(0, size); }

  Word* leader_seq() const { return word_at(start); }
  Word* ack() const { return word_at(start + row); }
  XhcLeaderLine leader_line() const { return {start + 2 * row}; }
  Word* ack(int member) const { return word_at(rows_of(member)); }
  XhcMemberLine line(int member) const { return {rows_of(member) + row}; }
  std::byte* buffer(int member) const {
    return start + members_at + slices * size * 2 * row + (slice * size + member) * buffer_bytes;
  }
  std::byte* rows_of(int member) const {
    return start + members_at + (slice * size + member) * 2 * row;
  }
};

/// The groups that a rank belongs to. Each operation has a set of its own.
template <Transport T>
class XhcControl {
 public:
  XhcControl(const Team<T>& team, std::string_view levels, std::string_view label, int slices = 1,
             std::size_t buffer_bytes = 0)
      : rank_(team.rank), hierarchy_(team.comm.once([&] {
          return XhcHierarchy(
              team.size, [&](int rank) { return team.comm.location(rank); }, levels);
        })) {
    // Allocation is slow, so the groups whose owners share a NUMA node share a block.
    struct Pages {
      int owner;
      std::size_t bytes = 0;
    };
    std::map<int, Pages> pages_on;
    std::vector<std::size_t> offsets;
    const auto numa_of = [&](int owner) { return team.comm.location(owner).numa; };
    for (const auto& [owner, members] : hierarchy_->groups()) {
      const XhcGroup layout{.size = members, .slices = slices, .buffer_bytes = buffer_bytes};
      Pages& pages = pages_on.try_emplace(numa_of(owner), Pages{owner}).first->second;
      offsets.push_back(pages.bytes);
      pages.bytes += round_up(layout.bytes(), page_bytes);
    }
    for (const auto& [numa, pages] : pages_on) {
      blocks_.try_emplace(numa, team.transport, team.comm.group(), pages.bytes,
                          Home::with(pages.owner), label);
    }
    for (const auto& [id, own] : hierarchy_->members_for(rank_)) {
      const auto& [owner, members] = hierarchy_->groups()[id];
      std::byte* start = blocks_.at(numa_of(owner)).data() + offsets[id];
      groups_.push_back({id, members, own, slices, buffer_bytes, start});
    }
  }

  int levels() const { return static_cast<int>(groups_.size()); }
  const XhcGroup& operator[](int level) const { return groups_[level]; }

  /// The number of levels, from the lowest, at which this rank leads. The root leads all its
  /// groups. In another group, this rank leads if `wins(group)`.
  template <class Wins>
  int levels_led(int root, Wins wins) const {
    if (rank_ == root) return levels();
    const auto leads = [&](const XhcGroup& group) {
      return !hierarchy_->holds(group.id, root) && wins(group);
    };
    return static_cast<int>(std::ranges::find_if_not(groups_, leads) - groups_.begin());
  }

  /// The same if the other groups are led by their owners.
  int levels_led(int root) const {
    return levels_led(root, [](const XhcGroup& group) { return group.own == 0; });
  }

 private:
  int rank_;
  std::shared_ptr<const XhcHierarchy> hierarchy_;
  std::map<int, SharedBlock<T>> blocks_;  // By NUMA node.
  std::vector<XhcGroup> groups_;
};

/// One pass of a loop that polls several counters and does whatever work they allow.
template <Transport T>
class PollingPass {
 public:
  /// Repeats `pass(polls)` until `is_done()`. A pass returns whether it did any work. After one
  /// that did none, the rank waits for the first counter that fell short. So a pass must poll first
  /// what its later steps depend on.
  template <class IsDone, class Pass>
  static void repeat(const Team<T>& team, IsDone is_done, Pass pass) {
    while (!is_done()) {
      PollingPass polls(team.transport);
      if (!pass(polls) && polls.awaited_ != nullptr) {
        team.endpoint.wait_while(polls.awaited_, polls.seen_);
      }
    }
  }

  /// Returns the counter's value, which the caller needs to be at least `least`.
  std::uint64_t read(const Word* counter, std::uint64_t least) {
    const std::uint64_t value = transport_.load(counter, acquire);
    if (value < least && awaited_ == nullptr) {
      awaited_ = counter;
      seen_ = value;
    }
    return value;
  }

  bool reached(const Word* counter, std::uint64_t least) { return read(counter, least) >= least; }

 private:
  explicit PollingPass(T& transport) : transport_(transport) {}

  T& transport_;
  const Word* awaited_ = nullptr;
  std::uint64_t seen_ = 0;
};

}  // namespace shmsim::collectives
