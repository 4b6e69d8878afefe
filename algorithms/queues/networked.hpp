// The queue of a job on several nodes. It uses any design within the node, and the network card for
// other nodes.
#pragma once

#include <bit>
#include <memory>

#include "shmsim/algorithms/queues/queue.hpp"

namespace shmsim {

/// A type-erased queue design, so that the protocols for several nodes are compiled only once.
template <Transport T>
class AnyQueue {
 public:
  virtual ~AnyQueue() = default;

  virtual QueueBase<T>& base() = 0;
  virtual std::size_t max_payload(PacketKind kind) const = 0;
  virtual std::size_t max_inline() const = 0;
  virtual bool try_send(int peer, Envelope envelope, ConstBytes payload) = 0;
  virtual const Packet* next(Blocking blocking) = 0;
  virtual void consume(const Packet& packet) = 0;
  virtual bool detach(const Packet& packet) = 0;
  virtual void free_detached(ConstBytes payload) = 0;
  virtual void expect(int peer, bool expected) = 0;
  virtual std::uint64_t completion_id(int peer, std::size_t bytes) = 0;
  virtual bool has_completed(int peer, std::uint64_t completion_id) = 0;
};

template <Transport T, template <class> class Design>
class ErasedQueue final : public AnyQueue<T> {
 public:
  ErasedQueue(T& transport, const Messaging& messaging) : queue(transport, messaging) {}

  QueueBase<T>& base() override { return queue; }
  std::size_t max_payload(PacketKind kind) const override { return queue.max_payload(kind); }
  std::size_t max_inline() const override { return queue.max_inline(); }
  bool try_send(int peer, Envelope envelope, ConstBytes payload) override {
    return queue.try_send(peer, envelope, payload);
  }
  const Packet* next(Blocking blocking) override { return queue.next(blocking); }
  void consume(const Packet& packet) override { queue.consume(packet); }
  bool detach(const Packet& packet) override { return queue.detach(packet); }
  void free_detached(ConstBytes payload) override { queue.free_detached(payload); }
  void expect(int peer, bool expected) override { queue.expect(peer, expected); }
  std::uint64_t completion_id(int peer, std::size_t bytes) override {
    return queue.completion_id(peer, bytes);
  }
  bool has_completed(int peer, std::uint64_t completion_id) override {
    return queue.has_completed(peer, completion_id);
  }

  Design<T> queue;
};

/// Peers are ranks of the job here. The wrapped design numbers them within the node instead.
template <Transport T>
  requires SpansNodes<T>
class NetworkedQueue {
 public:
  NetworkedQueue(T& transport, const Messaging& /*messaging*/, std::unique_ptr<AnyQueue<T>> local)
      : transport_(transport),
        local_ranks_(transport.local_ranks()),
        node_(transport.location(transport.rank()).node),
        watches_(local->base()),
        local_(std::move(local)) {
    watches_.watch_card(transport.card().completion_counter(), 0);
  }

  bool is_remote(int peer) const {
    return peer != any_source && transport_.location(peer).node != node_;
  }

  std::size_t max_payload(PacketKind kind) const { return local_->max_payload(kind); }
  std::size_t max_inline() const { return local_->max_inline(); }
  std::size_t max_remote_payload() const { return transport_.card().max_packet(); }

  bool try_send(int peer, Envelope envelope, ConstBytes payload) {
    if (!is_remote(peer)) return local_->try_send(local_ranks_.member(peer), envelope, payload);
    transport_.card().send(peer, {std::bit_cast<std::uint64_t>(envelope)}, payload);
    return true;
  }

  /// Starts an RDMA read of a remote buffer. When it completes, `next` returns a `fetched` packet
  /// that holds `id`.
  void fetch(Bytes to, int peer, RemoteAddress from, std::uint64_t id) {
    transport_.card().get(to, peer, from, {id});
  }

  const Packet* next(Blocking blocking) {
    if (taken_ == completions_) {
      if (const Packet* local = local_->next(blocking)) {
        packet_ = {local_ranks_.job_rank(local->source), local->header, local->payload};
        return &packet_;
      }
      if (watches_.card_completions() == completions_) return nullptr;
      completions_ = watches_.card_completions();
      watches_.watch_card(transport_.card().completion_counter(), completions_);
    }
    ++taken_;
    packet_ = packet_of(transport_.card().take());
    return &packet_;
  }

  void consume(Packet packet) {
    if (is_remote(packet.source)) return;
    packet.source = local_ranks_.member(packet.source);
    local_->consume(packet);
  }

  bool detach(const Packet& packet) { return !is_remote(packet.source) && local_->detach(packet); }
  void free_detached(ConstBytes payload) { local_->free_detached(payload); }

  void expect(int peer, bool expected) {
    if (is_remote(peer)) return;
    local_->expect(peer == any_source ? peer : local_ranks_.member(peer), expected);
  }
  std::uint64_t completion_id(int peer, std::size_t bytes) {
    return is_remote(peer) ? 0 : local_->completion_id(local_ranks_.member(peer), bytes);
  }
  bool has_completed(int peer, std::uint64_t completion_id) {
    return is_remote(peer) || local_->has_completed(local_ranks_.member(peer), completion_id);
  }

  void stop_waiting_for_space() { watches_.stop_waiting_for_space(); }
  void watch_outside(const Word* word, std::uint64_t idle) { watches_.watch_outside(word, idle); }
  std::optional<std::uint64_t> outside_value() const { return watches_.outside_value(); }

 private:
  Packet packet_of(const Completion& completion) {
    word_ = completion.header[0];
    if (completion.kind == Completion::Kind::fetched) {
      return {completion.peer, {Envelope(PacketKind::fetched, 0, 0)}, bytes_of(word_)};
    }
    return {completion.peer, {std::bit_cast<Envelope>(word_)}, completion.payload};
  }

  T& transport_;
  Group local_ranks_;
  int node_;
  QueueBase<T>& watches_;
  std::unique_ptr<AnyQueue<T>> local_;
  Packet packet_{};
  std::uint64_t completions_ = 0;  // The last value read from the card's completion counter.
  std::uint64_t taken_ = 0;
  std::uint64_t word_ = 0;  // The first word of the last completion's note.
};

}  // namespace shmsim
