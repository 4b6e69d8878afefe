// The probes of copies, reductions, cross-memory attach and page faults.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "shmsim/tools/calibrate/probes/context.hpp"
#include "shmsim/tools/calibrate/probes/probe.hpp"

namespace shmsim {

template <Transport T>
class CopyProber {
 public:
  CopyProber(ProbeContext<T>& context, const CopyProbe& probe)
      : context_(context),
        transport_(context.transport),
        probe_(probe),
        copies_(transport_.rank() < probe.copiers),
        chunk_(transport_.allocate(probe.chunk_bytes, Content::timing_only)),
        own_(allocate_own()),
        buffer_(own_.data()) {
    // The fill is non-zero, since some processors skip stores of zeros. As a float it is about
    // 0.75.
    transport_.copy(chunk_.data(), std::vector(chunk_.size(), std::byte{0x3f}));
    const bool has_partners = transport_.size() > probe.copiers;
    if (has_partners && probe.access != Access::cma_read) {
      shared_.emplace(transport_, context.all, probe.bytes, "probed buffers");
      buffer_ = (*shared_)[transport_.rank() % probe.copiers + probe.copiers];
    }
    if (copies_ != has_partners) pass(Access::write);
    if (probe.access == Access::cma_read) share_address();
  }
  CopyProber(const CopyProber&) = delete;
  CopyProber& operator=(const CopyProber&) = delete;
  ~CopyProber() {
    transport_.deallocate(own_);
    transport_.deallocate(chunk_);
  }

  /// Returns the nanoseconds for one pass over the buffer, on each rank that copies.
  double run(int trials) {
    // A short pass is repeated, but only if repeating it does not change the buffer's cache state.
    const std::size_t passes =
        probe_.state == State::reused ? std::clamp<std::size_t>(mib / probe_.bytes, 1, 16) : 1;
    const auto work = [&] {
      for (std::size_t left = passes; left > 0; --left) pass(probe_.access);
    };
    context_.barrier();
    return context_.time(trials, copies_, [&] { prepare(); }, work) / static_cast<double>(passes);
  }

 private:
  using Access = CopyProbe::Access;
  using State = CopyProbe::State;

  Bytes allocate_own() {
    return transport_.allocate(probe_.offset + probe_.bytes, Content::timing_only);
  }

  void share_address() {
    const SharedBlock<T> mailbox(transport_, context_.all, page_bytes, Home::with(0), "address");
    if (!copies_)
      transport_.store(word_at(mailbox.data()), RemoteAddress::of(buffer_).bits, release);
    remote_ = {transport_.wait_while(word_at(mailbox.data()), 0) + probe_.offset};
  }

  void prepare() {
    if (probe_.state == State::evicted && copies_) pass(Access::stream);
    if (probe_.state == State::exchanged && !copies_) {
      pass(probe_.access == Access::write ? Access::read : Access::write);
    }
    if (probe_.state == State::unmapped) {
      transport_.deallocate(std::exchange(own_, allocate_own()));
      buffer_ = own_.data();
    }
  }

  void pass(Access access) {
    for (std::size_t done = 0; done < probe_.bytes; done += chunk_.size()) {
      const Bytes chunk = chunk_.first(std::min(chunk_.size(), probe_.bytes - done));
      const Bytes part(buffer_ + probe_.offset + done, chunk.size());
      switch (access) {
        case Access::read: transport_.copy(chunk.data(), part); break;
        case Access::write: transport_.copy(part.data(), chunk); break;
        case Access::stream: transport_.copy(part.data(), chunk, Stores::streaming); break;
        case Access::combine:
          transport_.combine(chunk.data(), chunk, part, Type::float32, Operator::sum);
          break;
        case Access::cma_read: transport_.read_remote(chunk, probe_.copiers, remote_ + done); break;
      }
    }
  }

  ProbeContext<T>& context_;
  T& transport_;
  CopyProbe probe_;
  bool copies_;
  Bytes chunk_;
  Bytes own_;
  std::optional<SharedParts<T>> shared_;
  std::byte* buffer_;  // Points into `own_`, or at the partner's part of `shared_`.
  RemoteAddress remote_;
};

}  // namespace shmsim
