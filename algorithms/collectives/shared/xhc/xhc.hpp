// Open MPI's XPMEM-based Hierarchical Collectives (ompi/mca/coll/xhc), after Katevenis, Ploumidis
// and Marazakis, "A Framework for Hierarchical Single-Copy MPI Collectives on Multicore Nodes",
// 2022.
//
// Not modelled: the prefetches with which a rank takes its shared buffers back after a call.
#pragma once

#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/shared/xhc/broadcast.hpp"
#include "shmsim/algorithms/collectives/shared/xhc/parameters.hpp"
#include "shmsim/algorithms/collectives/shared/xhc/reduction.hpp"

namespace shmsim::collectives {

/// Arrivals go up the hierarchy, and one word for each group releases its members.
template <Transport T>
class XhcBarrier final : public Plan {
 public:
  XhcBarrier(const Team<T>& team, const Arguments& arguments)
      : team_(team),
        control_(team, arguments.text(xhc::hierarchy), "the flags of xhc's barrier"),
        led_(control_.levels_led(arguments.integer(xhc::barrier_root))) {}

  void run(const Call& /*call*/) override {
    ++seq_;
    for (int level = 0; level <= std::min(led_, control_.levels() - 1); ++level) {
      const XhcGroup& group = control_[level];
      team_.transport.store(group.line(group.own).seq(), seq_, release);
      if (level == led_) {
        team_.wait_for(group.ack(), seq_);
      } else {
        team_.wait_for_each(group.members(), group.own, seq_,
                            [&](int member) { return group.line(member).seq(); });
      }
    }
    for (int level = 0; level < led_; ++level) {
      team_.transport.store(control_[level].ack(), seq_, release);
    }
  }

 private:
  Team<T> team_;
  XhcControl<T> control_;
  int led_;
  std::uint64_t seq_ = 0;
};

template <Transport T>
class XhcBcast final : public Plan {
 public:
  XhcBcast(const Team<T>& team, const Arguments& arguments)
      : team_(team), broadcast_(team, xhc::broadcast_options(Collective::bcast, arguments)) {}

  void run(const Call& call) override {
    broadcast_.begin(call.out, call.root);
    if (team_.rank == call.root) {
      if (std::byte* buffer = broadcast_.cico_buffer(call.root)) team_.copy(buffer, call.out);
      broadcast_.offer(call.out.size());
    }
    PollingPass<T>::repeat(
        team_, [&] { return broadcast_.leads_its_groups(); },
        [&](PollingPass<T>& polls) { return broadcast_.take_over(polls); });
    PollingPass<T>::repeat(
        team_, [&] { return broadcast_.has_all_data(); },
        [&](PollingPass<T>& polls) { return broadcast_.receive(polls); });
    broadcast_.acknowledge();
  }

 private:
  Team<T> team_;
  XhcBroadcast<T> broadcast_;
};

template <Transport T>
class XhcReduce final : public Plan {
 public:
  XhcReduce(const Team<T>& team, const Arguments& arguments)
      : team_(team), reduction_(team, xhc::reduction_options(arguments), /*slices=*/2) {}

  void run(const Call& call) override {
    reduction_.begin(call);
    const bool is_root = team_.rank == 0;
    const Scratch aside =
        team_.comm.scratch(!is_root && reduction_.needs_partial() ? call.in.size() : 0, call);
    reduction_.claim_slices();
    reduction_.join(is_root ? call.out : Bytes(aside), nullptr);
    const auto keep = [&](Extent part, ConstBytes data) {
      team_.copy(part.of(call.out).data(), data);
    };
    PollingPass<T>::repeat(
        team_, [&] { return reduction_.has_done_its_part(); },
        [&](PollingPass<T>& polls) { return reduction_.advance(polls, keep); });
    reduction_.leave();
  }

 private:
  Team<T> team_;
  XhcReduction<T> reduction_;
};

/// Rank 0 broadcasts each part of the result as soon as it is finished. A rank that has the whole
/// result knows that nobody reads its operand any more, so one slice is enough.
template <Transport T>
class XhcAllreduce final : public Plan {
 public:
  XhcAllreduce(const Team<T>& team, const Arguments& arguments)
      : team_(team),
        reduction_(team, xhc::reduction_options(arguments), /*slices=*/1),
        broadcast_(team, xhc::broadcast_options(Collective::allreduce, arguments)) {}

  void run(const Call& call) override {
    reduction_.begin(call);
    broadcast_.begin(call.out, 0);
    std::byte* shared_result = broadcast_.cico_buffer(0);
    reduction_.join(call.out, shared_result);
    const auto spread = [&](Extent part, ConstBytes data) {
      if (shared_result != nullptr) broadcast_.offer(part.end());
      team_.copy(part.of(call.out).data(), data);
      if (shared_result == nullptr) broadcast_.offer(part.end());
    };
    PollingPass<T>::repeat(
        team_, [&] { return broadcast_.has_all_data() && broadcast_.leads_its_groups(); },
        [&](PollingPass<T>& polls) {
          const bool reduced = reduction_.advance(polls, spread);
          const bool took_over = broadcast_.take_over(polls);
          return broadcast_.receive(polls) || reduced || took_over;
        });
    broadcast_.acknowledge();
  }

 private:
  Team<T> team_;
  XhcReduction<T> reduction_;
  XhcBroadcast<T> broadcast_;
};

template <class On>
void add_xhc(Registry& registry) {
  registry.add(xhc::describe(Collective::barrier, On::template direct<XhcBarrier>()));
  registry.add(xhc::describe(Collective::bcast, On::template direct<XhcBcast>()));
  registry.add(xhc::describe(Collective::reduce, On::template direct<XhcReduce>()));
  registry.add(xhc::describe(Collective::allreduce, On::template direct<XhcAllreduce>()));
}

}  // namespace shmsim::collectives
