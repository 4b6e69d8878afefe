// XHC's broadcast, in steps that do not block, so that an allreduce can run it beside its
// reduction.
//
// A leader announces where its data are and how many bytes are ready, and its members copy them. A
// member that leads a lower group passes each chunk on as it arrives. At the end every leader
// collects its members' acknowledgements, after which its buffers are free again.
#pragma once

#include "shmsim/algorithms/collectives/shared/peer_memory.hpp"
#include "shmsim/algorithms/collectives/shared/xhc/control.hpp"

namespace shmsim::collectives {

struct XhcBroadcastOptions {
  std::string hierarchy;
  std::size_t chunk;
  std::size_t cico_max;
  bool inlines;
  bool dynamic_leader;
};

template <Transport T>
class XhcBroadcast {
 public:
  XhcBroadcast(const Team<T>& team, const XhcBroadcastOptions& options)
      : team_(team),
        options_(options),
        control_(team, options.hierarchy, "the flags of xhc's bcast"),
        buffers_(team.allocate_parts(std::max(options.cico_max, line_bytes),
                                     "the buffers of xhc's bcast")),
        peers_(team),
        states_(control_.levels()) {}

  void begin(Bytes data, int root) {
    ++seq_;
    data_ = data;
    path_ =
        xhc_path(data.size(), options_.inlines ? XhcLeaderLine::inline_max : 0, options_.cico_max);
    held_ = 0;
    offered_ = 0;
    source_.reset();
    std::ranges::fill(states_, State::busy);
    led_ = control_.levels_led(root, [&](const XhcGroup& group) { return wins(group); });
    for (int level = 0; team_.rank == root && level < led_; ++level) {
      team_.transport.store(control_[level].leader_seq(), seq_, relaxed);
    }
  }

  /// The shared buffer from which a rank's members copy, or null if the call uses none.
  std::byte* cico_buffer(int rank) const {
    return path_ == XhcPath::cico ? buffers_[rank] : nullptr;
  }

  /// Tells this rank's members that the first `bytes` are where they will look for them.
  void offer(std::size_t bytes) {
    held_ = bytes;
    for (int level = led_ - 1; level >= 0; --level) announce(level);
  }

  /// Takes over the groups that this rank leads, as soon as their last call has ended.
  bool take_over(PollingPass<T>& polls) {
    bool took = false;
    for (int level = led_ - 1; level >= 0; --level) {
      if (states_[level] != State::busy || !polls.reached(control_[level].ack(), seq_ - 1)) {
        continue;
      }
      states_[level] = State::taken;
      took = true;
      // Members can map the buffer while they wait. Otherwise an early word only costs a transfer.
      if (held_ > 0 || (path_ == XhcPath::single_copy && peers_.can_map())) announce(level);
    }
    return took;
  }

  /// Copies what the leader has ready, if that is at least a chunk.
  bool receive(PollingPass<T>& polls) {
    if (led_ == control_.levels() || held_ == data_.size()) return false;
    const XhcLeaderLine line = control_[led_].leader_line();
    if (!source_ && !polls.reached(line.seq(), seq_)) return false;
    if (!source_) attach(line);
    const std::size_t chunk_end = std::min(held_ + options_.chunk, data_.size());
    if (offered_ < chunk_end) offered_ = polls.read(line.ready(), chunk_end);
    if (offered_ < chunk_end) return false;

    // A rank without members has no pipeline to feed.
    const Extent part{held_, (led_ > 0 ? chunk_end : offered_) - held_};
    const bool stages = led_ > 0 && path_ == XhcPath::cico;
    const Bytes to = part.of(stages ? Bytes(buffers_[team_.rank], data_.size()) : data_);
    if (source_->mapped != nullptr) {
      team_.copy(to.data(), {source_->mapped + part.offset, part.bytes});
    } else {
      peers_.read(to, source_->rank, source_->address + part.offset);
    }
    offer(part.end());
    team_.copy(part.of(data_).data(), to);
    return true;
  }

  bool leads_its_groups() const {
    return std::ranges::count(states_ | std::views::take(led_), State::busy) == 0;
  }
  bool has_all_data() const { return held_ == data_.size(); }

  void acknowledge() {
    for (int level = 0; level <= std::min(led_, control_.levels() - 1); ++level) {
      team_.transport.store(control_[level].ack(control_[level].own), seq_, release);
    }
    for (int level = 0; level < led_; ++level) {
      const XhcGroup& group = control_[level];
      team_.wait_for_each(group.members(), group.own, seq_,
                          [&](int member) { return group.ack(member); });
      team_.transport.store(group.ack(), seq_, release);
    }
  }

 private:
  /// Of a group that this rank leads.
  enum class State : std::uint8_t { busy, taken, announced };

  /// Where the leader's data are. `mapped` is null if only the kernel can reach them.
  struct Source {
    const std::byte* mapped = nullptr;
    int rank = 0;
    RemoteAddress address;
  };

  /// With a dynamic leader, the first rank to enter a group leads it.
  bool wins(const XhcGroup& group) {
    T& transport = team_.transport;
    if (options_.dynamic_leader) {
      return transport.load(group.leader_seq(), relaxed) != seq_ &&
             transport.compare_exchange(group.leader_seq(), seq_ - 1, seq_, relaxed) == seq_ - 1;
    }
    if (group.own == 0) transport.store(group.leader_seq(), seq_, relaxed);
    return group.own == 0;
  }

  void announce(int level) {
    T& transport = team_.transport;
    const XhcLeaderLine line = control_[level].leader_line();
    if (states_[level] == State::busy) return;
    if (states_[level] == State::announced) return transport.store(line.ready(), held_, release);
    if (path_ == XhcPath::inlined) {
      team_.copy(line.data(), data_);
    } else {
      transport.store(line.rank(), team_.rank, relaxed);
      transport.store(line.ready(), held_, relaxed);
    }
    if (path_ == XhcPath::single_copy) {
      transport.store(line.address(), RemoteAddress::of(data_.data()).bits, relaxed);
    }
    transport.store(line.seq(), seq_, release);
    states_[level] = State::announced;
  }

  void attach(XhcLeaderLine line) {
    if (path_ == XhcPath::inlined) {
      source_ = {line.data()};
      offered_ = data_.size();
      return;
    }
    const auto leader = static_cast<int>(team_.transport.load(line.rank(), relaxed));
    source_ = {cico_buffer(leader), leader};
    if (path_ == XhcPath::cico) return;
    source_->address = {team_.transport.load(line.address(), relaxed)};
    if (peers_.can_map()) source_->mapped = peers_.map(leader, source_->address, data_.size());
  }

  Team<T> team_;
  XhcBroadcastOptions options_;
  XhcControl<T> control_;
  SharedParts<T> buffers_;
  PeerMemory<T> peers_;
  std::uint64_t seq_ = 0;

  // The state of the present call.
  Bytes data_;
  XhcPath path_ = XhcPath::inlined;
  int led_ = 0;
  std::vector<State> states_;
  std::optional<Source> source_;
  std::size_t offered_ = 0;  // By this rank's leader.
  std::size_t held_ = 0;
};

}  // namespace shmsim::collectives
