// XHC's reduction to rank 0, in steps that do not block.
//
// In each group, a member combines its own chunks of every member's operand, and writes them into
// the leader's result. The leader watches how far all have got, and declares that much of its
// result ready as its operand in the next group. So all levels work at once, on different chunks.
#pragma once

#include "shmsim/algorithms/collectives/shared/peer_memory.hpp"
#include "shmsim/algorithms/collectives/shared/xhc/control.hpp"
#include "shmsim/algorithms/collectives/shared/xhc/work_split.hpp"

namespace shmsim::collectives {

struct XhcReductionOptions {
  /// For which types a member that is late may be combined after later ones.
  enum class AnyOrder : std::uint8_t { never, integers, always };

  std::string hierarchy;
  std::size_t cico_max;
  XhcWorkSplit split;
  AnyOrder any_order;
};

template <Transport T>
class XhcReduction {
 public:
  /// With two slices, a member can start a call while the others still read its last operand.
  XhcReduction(const Team<T>& team, const XhcReductionOptions& options, int slices)
      : team_(team),
        options_(options),
        control_(team, options.hierarchy, "the groups of xhc's reduction", slices,
                 options.cico_max),
        peers_(team),
        led_(control_.levels_led(0)),
        joined_(std::min(led_ + 1, control_.levels())) {
    for (int level = 0; level < control_.levels(); ++level) stages_.push_back({control_[level]});
  }

  /// Divides the work. The call must outlive it.
  void begin(const Call& call) {
    ++seq_;
    call_ = &call;
    path_ = xhc_path(bytes(), XhcMemberLine::inline_max, options_.cico_max);
    XhcWorkSplit split = options_.split;
    if (path_ == XhcPath::inlined) split.assist = XhcWorkSplit::Assist::all;
    for (Stage& stage : stages_) stage.group.slice = static_cast<int>(seq_ % stage.group.slices);
    for (int level = 0; level < joined_; ++level) {
      Stage& stage = stages_[level];
      split.assign(stage.chunks, {stage.group.own, stage.group.size, is_top(level)}, bytes(),
                   call.element_bytes());
    }
  }

  bool needs_partial() const { return led_ > 0 || !stages_.front().chunks.empty(); }

  /// Waits until the last call on this call's slice has ended in every group that it will write to.
  void claim_slices() {
    for (int level = 0; level < written_levels(); ++level) {
      Stage& stage = stages_[level];
      const std::uint64_t last_use = seq_ - std::min<std::uint64_t>(seq_, stage.group.slices);
      if (stage.ended < last_use) stage.ended = team_.wait_for(stage.group.ack(), last_use);
    }
  }

  /// `partial` holds this rank's intermediate results. The top group writes into `shared_result`,
  /// unless that is null.
  void join(Bytes partial, std::byte* shared_result) {
    partial_ = partial;
    shared_result_ = shared_result;
    for (int level = 0; level < joined_; ++level) join(level);
  }

  /// Takes a step at each level. On rank 0 it calls `deliver(part, data)` for each finished part.
  template <class Deliver>
  bool advance(PollingPass<T>& polls, Deliver deliver) {
    bool worked = copy_in();
    for (int level = 0; level < joined_; ++level) {
      worked = combine_next(level, polls) || worked;
      if (level < led_) worked = pass_up(level, polls, deliver) || worked;
    }
    return worked;
  }

  bool has_done_its_part() const {
    const Stage& last = stages_[joined_ - 1];
    return (team_.rank == 0 ? last.passed_up : std::min(last.ready, last.done)) == bytes();
  }

  /// Ends a call that no bcast follows. Only a rank whose own memory is being read has to wait. The
  /// others note which calls have ended, so that the next one can start at once.
  void leave() {
    for (int level = led_; level < written_levels(); ++level) {
      stages_[level].ended =
          team_.wait_for(stages_[level].group.ack(), path_ == XhcPath::single_copy ? seq_ : 0);
    }
  }

 private:
  /// What this rank has seen of another member in this call.
  struct Peer {
    std::uint64_t seq = 0;
    std::uint64_t done = 0;
    const std::byte* operand = nullptr;
  };

  /// This rank's work in one group.
  struct Stage {
    XhcGroup group;
    std::uint64_t ended = 0;  ///< The last call that is known to have ended.
    std::vector<Extent> chunks;
    std::size_t chunk = 0;     ///< The one in progress.
    std::vector<int> missing;  ///< The members that it still lacks.
    std::vector<Peer> peers;
    std::byte* result = nullptr;
    std::size_t ready = 0;
    std::size_t done = 0;
    std::size_t passed_up = 0;
  };

  std::size_t bytes() const { return call_->in.size(); }
  bool is_top(int level) const { return level + 1 == control_.levels(); }

  /// With shared buffers, a worker writes its results straight into a buffer of the next group.
  int written_levels() const {
    const bool writes_above = path_ == XhcPath::cico && !stages_[joined_ - 1].chunks.empty();
    return std::min(joined_ + (writes_above ? 1 : 0), control_.levels());
  }

  void join(int level) {
    T& transport = team_.transport;
    Stage& stage = stages_[level];
    const XhcMemberLine line = stage.group.line(stage.group.own);
    stage.peers.assign(stage.group.size, {});
    stage.result = nullptr;
    stage.passed_up = 0;
    stage.ready = level == 0 && path_ != XhcPath::cico ? bytes() : 0;
    start_chunk(stage, 0);

    if (path_ == XhcPath::inlined && level == 0) team_.copy(line.data(), call_->in);
    if (path_ == XhcPath::single_copy) {
      transport.store(line.rank(), team_.rank, relaxed);
      transport.store(line.operand_address(),
                      RemoteAddress::of(operand(level, stage.group.own)).bits, relaxed);
      transport.store(line.result_address(), RemoteAddress::of(partial_.data()).bits, relaxed);
    }
    transport.store(line.ready(), stage.ready, relaxed);
    transport.store(line.done(), stage.done, relaxed);
    transport.store(line.seq(), seq_, release);
  }

  void start_chunk(Stage& stage, std::size_t chunk) {
    stage.chunk = chunk;
    stage.done = chunk < stage.chunks.size() ? stage.chunks[chunk].offset : bytes();
    stage.missing.clear();
    if (stage.done == bytes()) return;
    for (const int member : stage.group.members()) {
      if (member != stage.group.own) stage.missing.push_back(member);
    }
  }

  void declare_ready(Stage& stage, std::size_t ready) {
    stage.ready = ready;
    team_.transport.store(stage.group.line(stage.group.own).ready(), ready, release);
  }

  std::byte* map(XhcMemberLine line, const Word* address) {
    return peers_.map(static_cast<int>(team_.transport.load(line.rank(), relaxed)),
                      {team_.transport.load(address, relaxed)}, bytes());
  }

  /// The member must have joined.
  const std::byte* operand(int level, int member) {
    Stage& stage = stages_[level];
    const XhcMemberLine line = stage.group.line(member);
    if (path_ == XhcPath::inlined) return line.data();
    if (path_ == XhcPath::cico) return stage.group.buffer(member);
    if (member == stage.group.own) return level == 0 ? call_->in.data() : partial_.data();
    const std::byte*& mapped = stage.peers[member].operand;
    if (mapped == nullptr) mapped = map(line, line.operand_address());
    return mapped;
  }

  /// Where a group's finished chunks go. Its leader must have joined.
  std::byte* result(int level) {
    Stage& stage = stages_[level];
    if (stage.result == nullptr) stage.result = find_result(level);
    return stage.result;
  }

  std::byte* find_result(int level) {
    const Stage& stage = stages_[level];
    if (is_top(level) && shared_result_ != nullptr) return shared_result_;
    if (path_ != XhcPath::cico) {
      const XhcMemberLine leader = stage.group.line(0);
      return level < led_ ? partial_.data() : map(leader, leader.result_address());
    }
    if (!is_top(level)) return stages_[level + 1].group.buffer(stages_[level + 1].group.own);
    const bool alone = team_.rank == 0 && !stage.chunks.empty() && stage.chunks[0].bytes == bytes();
    return alone ? partial_.data() : stage.group.buffer(0);
  }

  bool copy_in() {
    Stage& stage = stages_.front();
    if (stage.ready == bytes()) return false;
    const Extent part{stage.ready, std::min(options_.split.chunk, bytes() - stage.ready)};
    team_.copy(stage.group.buffer(stage.group.own) + part.offset, part.of(call_->in));
    declare_ready(stage, part.end());
    return true;
  }

  /// The first of the missing members whose operand is ready up to `end`.
  auto find_ready(Stage& stage, std::size_t end, PollingPass<T>& polls) {
    using enum XhcReductionOptions::AnyOrder;
    const bool is_float = call_->type == Type::float32 || call_->type == Type::float64;
    const bool in_order =
        options_.any_order == never || (options_.any_order == integers && is_float);
    for (auto member = stage.missing.begin(); member != stage.missing.end(); ++member) {
      const XhcMemberLine line = stage.group.line(*member);
      std::uint64_t& seq = stage.peers[*member].seq;
      if (seq < seq_) seq = polls.read(line.seq(), seq_);
      if (seq >= seq_ && polls.reached(line.ready(), end)) return member;
      if (in_order) break;
    }
    return stage.missing.end();
  }

  /// Adds one member's operand to the chunk in progress.
  bool combine_next(int level, PollingPass<T>& polls) {
    Stage& stage = stages_[level];
    if (stage.missing.empty() || stage.ready < stage.chunks[stage.chunk].end()) return false;
    const Extent part = stage.chunks[stage.chunk];
    const auto member = find_ready(stage, part.end(), polls);
    if (member == stage.missing.end()) return false;

    const bool is_first = std::ssize(stage.missing) == stage.group.size - 1;
    const bool is_last = stage.missing.size() == 1;
    const std::byte* so_far = is_first ? operand(level, stage.group.own) : partial_.data();
    const std::byte* next = operand(level, *member);
    std::byte* to = is_last ? result(level) : partial_.data();
    team_.comm.combine({to + part.offset, part.bytes}, {so_far + part.offset, part.bytes},
                       {next + part.offset, part.bytes}, *call_);
    stage.missing.erase(member);
    if (is_last) {
      start_chunk(stage, stage.chunk + 1);
      team_.transport.store(stage.group.line(stage.group.own).done(), stage.done, release);
    }
    return true;
  }

  /// Reads a counter of each other member that is not known to have reached `least`, and returns
  /// the lowest of all. As in `Team::wait_for_each`, the next line is prefetched.
  std::uint64_t lowest(Stage& stage, Word* (XhcMemberLine::*counter)() const,
                       std::uint64_t Peer::* seen, std::uint64_t least, PollingPass<T>& polls) {
    const auto is_behind = [&](int member) {
      return member != stage.group.own && stage.peers[member].*seen < least;
    };
    std::uint64_t slowest = UINT64_MAX;
    for (const int member : stage.group.members()) {
      if (member + 1 < stage.group.size && is_behind(member + 1)) {
        team_.transport.prefetch(stage.group.line(member + 1).start);
      }
      std::uint64_t& value = stage.peers[member].*seen;
      if (is_behind(member)) value = polls.read((stage.group.line(member).*counter)(), least);
      if (member != stage.group.own) slowest = std::min(slowest, value);
    }
    return slowest;
  }

  /// A leader hands on what all members have finished.
  template <class Deliver>
  bool pass_up(int level, PollingPass<T>& polls, Deliver deliver) {
    Stage& stage = stages_[level];
    if (lowest(stage, &XhcMemberLine::seq, &Peer::seq, seq_, polls) < seq_) return false;
    if (stage.done == stage.passed_up) return false;
    const std::size_t finished = std::min<std::size_t>(
        stage.done, lowest(stage, &XhcMemberLine::done, &Peer::done, stage.passed_up + 1, polls));
    if (finished == stage.passed_up) return false;

    const Extent part{stage.passed_up, finished - stage.passed_up};
    stage.passed_up = finished;
    if (is_top(level)) {
      deliver(part, ConstBytes(result(level) + part.offset, part.bytes));
    } else {
      Stage& above = stages_[level + 1];
      if (path_ == XhcPath::inlined) {
        team_.copy(above.group.line(above.group.own).data(), partial_.first(bytes()));
      }
      declare_ready(above, finished);
    }
    if (finished == bytes()) {
      stage.ended = seq_;
      team_.transport.store(stage.group.ack(), seq_, release);
    }
    return true;
  }

  Team<T> team_;
  XhcReductionOptions options_;
  XhcControl<T> control_;
  PeerMemory<T> peers_;
  int led_;
  int joined_;  // The levels at which this rank is a member.
  std::vector<Stage> stages_;
  std::uint64_t seq_ = 0;

  // The state of the present call.
  const Call* call_ = nullptr;
  XhcPath path_ = XhcPath::inlined;
  Bytes partial_;
  std::byte* shared_result_ = nullptr;
};

}  // namespace shmsim::collectives
