// Point-to-point messages over any queue. S is the sender and R the receiver.
//
//   inline, eager   S: eager, in as many fragments as it takes
//   two copies      S: request_to_send   R: clear_to_send   S: data, in fragments
//   single copy     S: request_to_send   R reads the buffer   R: finished
//   sender writes   S: request_to_send   R: split   S writes the buffer   S: finished
//   split copy      S: request_to_send   R: split   each copies half   each: finished
//   between nodes   S: request_to_send   R's card reads the buffer   R: finished
//
// A packet that finds no space in the queue waits in its peer's outbox, in order. Messages make
// progress only while the rank is in a call, as in a library without a progress thread.
//
// The path of an expected eager message is flattened. All other paths are kept out of line, since
// this class is compiled for every queue design and transport.
#pragma once

#include "shmsim/algorithms/p2p/endpoint.hpp"
#include "shmsim/algorithms/p2p/matcher.hpp"
#include "shmsim/algorithms/p2p/single_copy.hpp"
#include "shmsim/algorithms/queues/queue.hpp"
#include "shmsim/algorithms/transport/group.hpp"

namespace shmsim {

template <Transport T, Queue Q>
class Messenger final : public Endpoint {
 public:
  /// `more` is passed on to the queue's constructor.
  Messenger(T& transport, const Messaging& messaging, auto&&... more)
      : Endpoint(std::make_shared<ErasedTransport<T>>(transport), messaging),
        transport_(transport),
        messaging_(messaging),
        cost_(messaging.overheads),
        queue_(transport, messaging, std::forward<decltype(more)>(more)...),
        single_copy_(transport, messaging),
        peers_(transport.size()),
        matcher_(peers_) {
    for (const PacketKind kind : {PacketKind::eager, PacketKind::data}) {
      check_max_payload(queue_.max_payload(kind), messaging.queue->name);
    }
  }

  [[gnu::flatten]] Request start_send(ConstBytes data, Match to, SendMode mode) override {
    const bool inlined = data.size() <= queue_.max_inline() && mode != SendMode::synchronous;
    const auto request =
        cost_.request.count + (mode == SendMode::nonblocking ? cost_.nonblocking.count : 0);
    transport_.charge({cost_.send.count + (inlined ? 0 : request)});
    if (data.size() > eager_limit(to.peer, mode) || mode == SendMode::synchronous) {
      return {&start_rendezvous(data, to, mode)};
    }
    traffic.add(data.size(), inlined ? Protocol::inlined : Protocol::eager);
    // Fast path: an eager send that completes at once needs no request.
    if (data.size() <= max_payload(to.peer, PacketKind::eager) && peers_[to.peer].outbox.empty() &&
        queue_.try_send(to.peer, envelope(to, PacketKind::eager, data), data)) {
      if (queue_.completion_id(to.peer, data.size()) == 0) return {};
      Transfer& send = new_send(data, to);
      await_completion(send);
      return {&send};
    }
    Transfer& send = new_send(data, to);
    dispatch(send, PacketKind::eager);
    return {&send};
  }

  [[gnu::flatten]] Request start_receive(Bytes buffer, Match from) override {
    Transfer& receive = transfers_.take(from, buffer);
    if (Transfer* message = matcher_.take_message(from)) {
      transport_.charge(cost_.post);
      receive_unexpected(receive, *message);
    } else {
      matcher_.post(receive);
      expect_peer(receive);
      transport_.charge(cost_.post);
    }
    return {&receive};
  }

  Status wait(Request& request) override {
    if (request.transfer == nullptr) return {};
    Transfer& transfer = *request.transfer;
    progress_until([&] { return transfer.steps_left == 0; }, transfer);
    request = {};
    transfers_.free(transfer);
    if (transfer.length > transfer.buffer.size()) transfer.refuse_truncation();
    return {transfer.match.peer, transfer.match.tag, transfer.length};
  }

  std::size_t wait_any(std::span<const Request> requests) override {
    const auto open = std::ranges::find_if(requests, &Request::transfer);
    if (open == requests.end()) return requests.size();
    auto complete = open;
    const auto find_complete = [&] {
      complete = std::find_if(open, requests.end(), [](const Request& request) {
        return request.transfer != nullptr && request.transfer->steps_left == 0;
      });
      return complete != requests.end();
    };
    progress_until(find_complete, *open->transfer);
    return complete - requests.begin();
  }

  bool test(Request request) override {
    if (!is_complete(request)) progress(Blocking::no);
    return is_complete(request);
  }

  void add_callback(ProgressCallback& callback) override { callbacks_.push_front(callback); }

  bool is_complete(Request request) const override {
    return request.transfer == nullptr || request.transfer->steps_left == 0;
  }

  void cancel(Request& request) override {
    Transfer* receive = std::exchange(request, {}).transfer;
    if (receive == nullptr) return;
    receive->buffer = {};
    // A receive whose message is still arriving is freed by its last step.
    receive->cancelled = true;
    if (receive->steps_left > 0 && !matcher_.withdraw(*receive)) return;
    stop_expecting(*receive);
    transfers_.free(*receive);
  }

  std::uint64_t wait_while(const Word* word, std::uint64_t value) override {
    queue_.watch_outside(word, value);
    while (!queue_.outside_value()) progress(Blocking::yes);
    return *queue_.outside_value();
  }

 private:
  struct Peer : MatchLists {
    TransferList<> outbox;
    TransferList<> awaiting_data;
    Transfer* fragmented = nullptr;  ///< The transfer that the next eager fragment belongs to.
    int expecting = 0;
  };

  // Support for peers on other nodes. It is compiled out for a job on one node.

  static constexpr bool networked = requires(Q queue) { queue.is_remote(0); };

  using Peers = std::conditional_t<networked, PerPeerSparse<Peer>, PerPeer<Peer>>;

  bool is_remote(int peer) const {
    if constexpr (networked) return queue_.is_remote(peer);
    return false;
  }

  std::size_t max_payload(int peer, PacketKind kind) const {
    if constexpr (networked) {
      if (is_remote(peer)) return queue_.max_remote_payload();
    }
    return queue_.max_payload(kind);
  }

  std::size_t eager_limit(int peer, SendMode mode) const {
    if (is_remote(peer)) return max_payload(peer, PacketKind::eager);
    return mode == SendMode::nonblocking ? messaging_.eager_limit : messaging_.blocking_eager_limit;
  }

  // Progress.

  template <class Done>
  void progress_until(Done done, const Transfer& awaited) {
    try {
      while (!done()) take_turn();
    } catch (Deadlocked& deadlocked) {
      deadlocked.waiting_for = awaited.describe();
      throw;
    }
  }

  void take_turn() {
    if (cost_.turn.count > 0) [[unlikely]] {
      return take_slow_turn();
    }
    progress(Blocking::yes);
  }

  /// A turn looks at the queue once, and then makes its system call. A longer wait is not simulated
  /// turn by turn, and ends half a turn late on average.
  [[gnu::noinline]] void take_slow_turn() {
    constexpr int most_empty_turns = 3;
    const bool waits = empty_turns_ == most_empty_turns;
    const bool found = progress(waits ? Blocking::yes : Blocking::no);
    empty_turns_ = found || waits ? 0 : empty_turns_ + 1;
    transport_.charge({cost_.turn.count * (waits ? 1.5 : 1)});
  }

  /// Returns whether it found a packet.
  [[gnu::flatten, gnu::noinline]] bool progress(Blocking blocking) {
    const Packet* packet = queue_.next(blocking);
    if (packet == nullptr) {
      retry_sends();
    } else if (packet->header.envelope.kind() == PacketKind::eager) {
      on_eager(*packet);
    } else if (packet->header.envelope.kind() == PacketKind::data) {
      on_data(*packet);
    } else {
      on_control(*packet);
    }
    for (ProgressCallback& callback : callbacks_) callback.on_progress();
    return packet != nullptr;
  }

  void expect_peer(Transfer& transfer) {
    transfer.expects_peer = true;
    if (expecting(transfer.match.peer)++ == 0) queue_.expect(transfer.match.peer, true);
  }

  void stop_expecting(Transfer& transfer) {
    if (std::exchange(transfer.expects_peer, false) && --expecting(transfer.match.peer) == 0) {
      queue_.expect(transfer.match.peer, false);
    }
  }

  int& expecting(int peer) { return peer == any_source ? wildcards_ : peers_[peer].expecting; }

  void finish_step(Transfer& transfer) {
    if (--transfer.steps_left > 0) return;
    stop_expecting(transfer);
    if (transfer.cancelled) transfers_.free(transfer);
  }

  /// Ends the work on a packet with that much rendezvous data, which may stand for many fragments.
  void end_train(std::size_t bytes) {
    if (messaging_.train_length == 1) return;
    transport_.end_train(static_cast<double>(bytes * messaging_.train_length) /
                         static_cast<double>(queue_.max_payload(PacketKind::data)));
  }

  // Sending.

  Envelope envelope(const Match& to, PacketKind kind, ConstBytes data, bool more = false) const {
    return {kind, to.tag, to.context, more, transport_.content(data.data())};
  }

  static Bytes writable(ConstBytes data) {
    return {const_cast<std::byte*>(data.data()), data.size()};
  }

  Transfer& new_send(ConstBytes data, const Match& to) {
    Transfer& send = transfers_.take(to, writable(data));
    send.sending = true;
    return send;
  }

  bool offers_to_write(std::size_t bytes, SendMode mode) const {
    if (messaging_.rendezvous != Rendezvous::automatic) {
      return messaging_.rendezvous != Rendezvous::read;
    }
    // No split copy while a receive is posted: in an exchange both sides are already busy copying.
    return messaging_.cma_split > 0 && bytes >= messaging_.cma_split &&
           mode == SendMode::blocking && !matcher_.has_posted();
  }

  [[gnu::noinline]] Transfer& start_rendezvous(ConstBytes data, const Match& to, SendMode mode) {
    Protocol protocol = single_copy_.protocol();
    if (messaging_.rendezvous == Rendezvous::pipeline) protocol = Protocol::copy;
    if (is_remote(to.peer)) protocol = Protocol::rdma;
    if (data.size() <= eager_limit(to.peer, SendMode::nonblocking)) protocol = Protocol::copy;
    traffic.add(data.size(), protocol);
    const bool direct = protocol != Protocol::copy;
    Transfer& send = new_send(data, to);
    send.handshake = {send.id(), direct ? RemoteAddress::of(data.data()) : RemoteAddress{},
                      data.size()};
    send.split_copy = direct && !is_remote(to.peer) && offers_to_write(data.size(), mode);
    expect_peer(send);
    dispatch(send, PacketKind::request_to_send);
    return send;
  }

  /// Sends the transfer's next packets now if it can, and otherwise queues it in the peer's outbox.
  [[gnu::noinline]] void dispatch(Transfer& transfer, PacketKind kind) {
    transfer.kind = kind;
    TransferList<>& outbox = peers_[transfer.match.peer].outbox;
    if (outbox.empty()) {
      if (try_send(transfer)) {
        on_sent(transfer);
        return;
      }
      blocked_.push_back(transfer.match.peer);
    }
    outbox.push_back(transfer);
  }

  bool try_send(Transfer& transfer) {
    const Match& to = transfer.match;
    const PacketKind kind = transfer.kind;
    if (kind != PacketKind::eager && kind != PacketKind::data) {
      end_train(0);
      const bool whole = kind == PacketKind::request_to_send || kind == PacketKind::split;
      return queue_.try_send(
          to.peer, envelope(to, kind, {}, transfer.split_copy),
          bytes_of(transfer.handshake).first(whole ? sizeof(Handshake) : sizeof(TransferId)));
    }
    while (true) {
      const ConstBytes rest = transfer.buffer.subspan(transfer.length);
      const ConstBytes fragment = rest.first(std::min(rest.size(), max_payload(to.peer, kind)));
      const bool more = fragment.size() < rest.size();
      if (!queue_.try_send(to.peer, envelope(to, kind, fragment, more), fragment)) return false;
      transfer.length += fragment.size();
      if (more) transport_.charge(cost_.packet);
      if (kind == PacketKind::data) end_train(fragment.size());
      if (!more) return true;
    }
  }

  void on_sent(Transfer& transfer) {
    switch (transfer.kind) {
      case PacketKind::eager:
      case PacketKind::data: await_completion(transfer); break;
      case PacketKind::request_to_send:
      case PacketKind::fetched: break;
      case PacketKind::clear_to_send:
        peers_[transfer.match.peer].awaiting_data.push_back(transfer);
        break;
      case PacketKind::split:
        if (!sender_writes_all()) read_directly(transfer, first_half(transfer.length));
        break;
      case PacketKind::finished: finish_step(transfer); break;
    }
  }

  [[gnu::noinline]] void await_completion(Transfer& send) {
    send.order = queue_.completion_id(send.match.peer, send.buffer.size());
    if (queue_.has_completed(send.match.peer, send.order)) {
      finish_step(send);
    } else {
      incomplete_sends_.push_back(send);
    }
  }

  [[gnu::noinline]] void retry_sends() {
    if (incomplete_sends_.empty() && blocked_.empty()) {
      // A send that succeeded after waiting for space may have left a watch, which would keep
      // firing.
      queue_.stop_waiting_for_space();
      return;
    }
    incomplete_sends_.remove_and_dispose_if(
        [&](const Transfer& send) { return queue_.has_completed(send.match.peer, send.order); },
        [&](Transfer* send) { finish_step(*send); });
    queue_.stop_waiting_for_space();
    for (const int peer : std::exchange(blocked_, {})) flush_outbox(peer);
  }

  /// The peer must not be among the blocked ones. It is again if its queue is still too full.
  void flush_outbox(int peer) {
    TransferList<>& outbox = peers_[peer].outbox;
    // `on_sent` may dispatch a transfer again, so sent transfers leave the outbox before it runs.
    TransferList<> sent;
    while (!outbox.empty() && try_send(outbox.front())) {
      sent.splice(sent.end(), outbox, outbox.begin());
    }
    if (!outbox.empty()) blocked_.push_back(peer);
    sent.clear_and_dispose([&](Transfer* transfer) { on_sent(*transfer); });
  }

  // Receiving.

  static Match match_of(const Packet& packet) {
    return {packet.source, packet.header.envelope.tag(), packet.header.envelope.context()};
  }

  /// Replaces the receive's wildcards with the source and tag of the message that it matched.
  void bind(Transfer& receive, const Match& message) {
    if (receive.match.peer != message.peer) stop_expecting(receive);
    receive.match = message;
  }

  /// Drops a fragment that does not fit. `wait` reports the truncation.
  void append(Transfer& receive, ConstBytes fragment) {
    if (receive.length + fragment.size() <= receive.buffer.size()) {
      transport_.copy(receive.buffer.data() + receive.length, fragment);
    }
    receive.length += fragment.size();
  }

  [[gnu::noinline]] Transfer& new_unexpected(const Match& match) {
    Transfer& message = transfers_.take(match, {});
    message.unexpected = true;
    matcher_.keep(message);
    return message;
  }

  /// Buffers each fragment separately, since the message's length is unknown until the last one.
  [[gnu::noinline]] void keep_fragment(Transfer& message, const Packet& packet) {
    if (queue_.detach(packet)) {
      return message.fragments.push_back({packet.payload, Fragment::In::queue});
    }
    const std::size_t bytes = packet.payload.size();
    const bool small = message.fragments.empty() && bytes <= message.small_copy.size();
    const Bytes copy = small ? Bytes(message.small_copy).first(bytes)
                             : scratch_pool().allocate(bytes, packet.header.envelope.content());
    transport_.copy(copy.data(), packet.payload);
    message.fragments.push_back({copy, small ? Fragment::In::transfer : Fragment::In::heap});
  }

  void on_eager(const Packet& packet) {
    Peer& peer = peers_[packet.source];
    Cycles cost = cost_.packet;
    Transfer* target = peer.fragmented;
    if (target == nullptr) {
      cost = cost_.receive;
      target = matcher_.take_receive(match_of(packet));
      if (target != nullptr) {
        bind(*target, match_of(packet));
      } else {
        cost.count += cost_.unexpected.count;
        target = &new_unexpected(match_of(packet));
      }
    }
    if (target->unexpected) {
      keep_fragment(*target, packet);
    } else {
      append(*target, packet.payload);
    }
    peer.fragmented = packet.header.envelope.more() ? target : nullptr;
    if (peer.fragmented == nullptr) {
      finish_step(*target);
    } else if (!target->expects_peer) {
      expect_peer(*target);
    }
    queue_.consume(packet);
    transport_.charge(cost);
  }

  [[gnu::noinline]] void on_data(const Packet& packet) {
    TransferList<>& awaiting = peers_[packet.source].awaiting_data;
    Transfer& receive = awaiting.front();
    append(receive, packet.payload);
    if (!packet.header.envelope.more()) {
      awaiting.pop_front();
      finish_step(receive);
    }
    queue_.consume(packet);
    transport_.charge(cost_.packet);
    end_train(packet.payload.size());
  }

  [[gnu::noinline]] void on_control(const Packet& packet) {
    Handshake handshake{};
    transport_.copy(writable_bytes_of(handshake).data(), packet.payload);
    queue_.consume(packet);
    const PacketKind kind = packet.header.envelope.kind();
    if (kind == PacketKind::request_to_send) {
      const Match message = match_of(packet);
      const bool split_copy = packet.header.envelope.more();
      // In a stream in both directions, the peer would otherwise idle during all of these copies.
      if (!peers_[message.peer].outbox.empty()) {
        std::erase(blocked_, message.peer);
        flush_outbox(message.peer);
      }
      on_request(message, handshake, split_copy);
      return;
    }
    transport_.charge(cost_.packet);
    Transfer& transfer = Transfer::of(handshake.id);
    if (kind == PacketKind::clear_to_send) {
      end_train(0);
      dispatch(transfer, PacketKind::data);
    } else if (kind == PacketKind::split) {
      write_directly(transfer, handshake);
    } else if (networked && kind == PacketKind::fetched) {
      dispatch(transfer, PacketKind::finished);
    } else {
      finish_step(transfer);
    }
  }

  void on_request(const Match& message, const Handshake& request, bool split_copy) {
    transport_.charge(cost_.receive);
    if (Transfer* receive = matcher_.take_receive(message)) {
      bind(*receive, message);
      accept_rendezvous(*receive, request, split_copy);
      return;
    }
    transport_.charge(cost_.unexpected);
    Transfer& waiting = new_unexpected(message);
    waiting.kind = PacketKind::request_to_send;
    waiting.handshake = request;
    waiting.split_copy = split_copy;
  }

  /// Hands an unexpected message to the new receive that has matched it.
  [[gnu::noinline]] void receive_unexpected(Transfer& receive, Transfer& message) {
    bind(receive, message.match);
    if (message.kind == PacketKind::request_to_send) {
      accept_rendezvous(receive, message.handshake, message.split_copy);
    } else {
      for (const auto& [data, place] : message.fragments) {
        append(receive, data);
        if (place == Fragment::In::queue) queue_.free_detached(data);
        if (place == Fragment::In::heap) scratch_pool().deallocate(writable(data));
      }
      message.fragments.clear();
      if (message.steps_left == 0) {
        finish_step(receive);
      } else {
        peers_[message.match.peer].fragmented = &receive;
        expect_peer(receive);
        stop_expecting(message);
      }
    }
    transfers_.free(message);
  }

  // The receiver's side of a rendezvous.

  bool sender_writes_all() const { return messaging_.rendezvous == Rendezvous::write; }

  /// The receiver's share of a split copy. It is a whole number of pages, so that in an aligned
  /// buffer the two ranks never write to the same cache line.
  static std::size_t first_half(std::size_t length) {
    return std::min(length, round_up(length / 2, page_bytes));
  }

  void accept_rendezvous(Transfer& receive, const Handshake& request, bool split_copy) {
    if (!receive.expects_peer) expect_peer(receive);
    receive.handshake = {request.id, RemoteAddress::of(receive.buffer.data()), receive.id()};
    receive.source = request.address;
    const std::size_t length = request.detail;
    if (length == 0 || length > receive.buffer.size()) {
      receive.length = length;
      dispatch(receive, PacketKind::finished);
    } else if (request.address.bits == 0) {
      dispatch(receive, PacketKind::clear_to_send);
    } else if (split_copy) {
      receive.length = length;
      if (!sender_writes_all()) ++receive.steps_left;
      dispatch(receive, PacketKind::split);
    } else {
      receive.length = length;
      read_directly(receive, length);
    }
  }

  void read_directly(Transfer& receive, std::size_t bytes) {
    if constexpr (networked) {
      if (const int peer = receive.match.peer; is_remote(peer)) {
        return queue_.fetch(receive.buffer.first(bytes), peer, receive.source, receive.id());
      }
    }
    transport_.charge(cost_.rendezvous);
    single_copy_.read(receive.buffer.first(bytes), receive.match.peer, receive.source);
    dispatch(receive, PacketKind::finished);
  }

  void write_directly(Transfer& send, const Handshake& split) {
    std::size_t start = 0;
    if (sender_writes_all()) {
      transport_.charge(cost_.rendezvous);
    } else {
      start = first_half(send.buffer.size());
      ++send.steps_left;
    }
    single_copy_.write(send.match.peer, split.address + start, send.buffer.subspan(start));
    send.handshake.id = split.detail;
    dispatch(send, PacketKind::finished);
  }

  T& transport_;
  const Messaging messaging_;
  Overheads cost_;
  Q queue_;
  SingleCopy<T> single_copy_;
  TransferPool transfers_;
  Peers peers_;
  Matcher<Peers> matcher_;
  int wildcards_ = 0;
  int empty_turns_ = 0;
  std::vector<int> blocked_;  // Peers whose outbox is not empty.
  TransferList<> incomplete_sends_;
  boost::intrusive::slist<ProgressCallback, boost::intrusive::constant_time_size<false>> callbacks_;
};

}  // namespace shmsim
