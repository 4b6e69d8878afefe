// One rank's message layer, with the types of its queue and its transport erased. `Messenger`
// implements it.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string_view>

#include <boost/intrusive/slist.hpp>

#include "shmsim/algorithms/p2p/scratch_pool.hpp"
#include "shmsim/algorithms/transport/any_transport.hpp"

namespace shmsim {

inline constexpr int any_tag = -1;  ///< Matches users' tags, which are never negative.
inline constexpr std::uint32_t max_context = (1U << 24) - 1;

/// The protocol that carried a message. `shared` means that no message was sent.
enum class Protocol : std::uint8_t { shared, inlined, eager, copy, cma, xpmem, rdma };
inline constexpr std::array<std::string_view, 7> protocol_names{"shared", "inline", "eager", "copy",
                                                                "cma",    "xpmem",  "rdma"};

/// The fields on which a message is matched. `peer` is a rank of the job. The alignment lets the
/// struct be passed in registers.
struct alignas(8) Match {
  int peer;
  int tag;
  std::uint32_t context;
};

enum class SendMode : std::uint8_t {
  blocking,  ///< The caller waits at once. Some libraries then use a higher eager limit.
  nonblocking,
  synchronous,  ///< Completes only once a receive has matched it.
};

struct Status {
  int source = any_source;
  int tag = any_tag;
  std::size_t bytes = 0;
};

struct Transfer;

/// A send or receive in progress, until it is waited for. An empty request is complete.
struct [[nodiscard]] Request {
  Transfer* transfer = nullptr;
};

/// The messages that a rank has sent since it last cleared this record.
struct Traffic {
  std::uint64_t messages = 0;
  std::size_t largest_bytes = 0;
  Protocol largest_protocol = Protocol::shared;

  void add(std::size_t bytes, Protocol protocol) {
    if (messages++ > 0 && bytes <= largest_bytes) return;
    largest_bytes = bytes;
    largest_protocol = protocol;
  }
};

/// Runs whenever its endpoint makes progress on messages, in any call.
class ProgressCallback : public boost::intrusive::slist_base_hook<
                             boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
 public:
  virtual ~ProgressCallback() = default;
  /// May start sends and receives, but must wait only for requests that are already complete.
  virtual void on_progress() = 0;
};

class CallListener;
class ComputeOnce;

class Endpoint {
 public:
  virtual ~Endpoint() = default;

  virtual Request start_send(ConstBytes data, Match to, SendMode mode) = 0;
  virtual Request start_receive(Bytes buffer, Match from) = 0;
  /// Waits for the request and empties it. Throws RunError if the message was truncated.
  virtual Status wait(Request& request) = 0;
  /// Waits until a request is complete, and returns its index. Returns `requests.size()` if all are
  /// empty.
  virtual std::size_t wait_any(std::span<const Request> requests) = 0;
  /// Makes progress once, and tells whether `wait` would return without blocking.
  virtual bool test(Request request) = 0;
  /// As `test`, but makes no progress.
  virtual bool is_complete(Request request) const = 0;
  /// Cancels a receive and empties its request. Its buffer is not written afterwards.
  virtual void cancel(Request& request) = 0;
  /// Like the transport's `wait_while`, but makes progress on messages while it waits.
  virtual std::uint64_t wait_while(const Word* word, std::uint64_t value) = 0;
  /// Registers the callback until it is destroyed.
  virtual void add_callback(ProgressCallback& callback) = 0;

  AnyTransport& transport() const { return *transport_; }
  ScratchPool& scratch_pool() const { return *scratch_pool_; }
  /// Whether the kernel allows cross-memory attach and the library is set to use it.
  bool uses_cma() const { return uses_cma_; }

  // The transport's operations, with the library's overhead for local work.
  void copy(std::byte* to, ConstBytes from) { transport_->copy(to, from, local_overhead_); }
  void combine(std::byte* to, ConstBytes left, ConstBytes right, Type type,
               const Reduction& reduction) {
    transport_->combine(to, left, right, type, reduction, combine_overhead_);
  }

  Traffic traffic;
  CallListener* listener = nullptr;
  /// The results that all ranks of the job share. Null unless they run in one process.
  ComputeOnce* compute_once = nullptr;

 protected:
  Endpoint(std::shared_ptr<AnyTransport> transport, const Messaging& messaging)
      : transport_(std::move(transport)),
        scratch_pool_(std::make_shared<ScratchPool>(*transport_, messaging)),
        local_overhead_(messaging.overheads.local),
        combine_overhead_{messaging.overheads.local.count + messaging.overheads.reduction.count},
        uses_cma_(messaging.cma && transport_->has_cma()) {}
  /// The copy shares the transport and the temporary memory.
  Endpoint(const Endpoint&) = default;

 private:
  std::shared_ptr<AnyTransport> transport_;
  std::shared_ptr<ScratchPool> scratch_pool_;
  Cycles local_overhead_;
  Cycles combine_overhead_;
  bool uses_cma_;
};

/// Passes all calls on to another endpoint. A derived class overrides those that it intercepts.
class EndpointWrapper : public Endpoint {
 public:
  explicit EndpointWrapper(Endpoint& inner) : Endpoint(inner), inner_(inner) {}

  Request start_send(ConstBytes data, Match to, SendMode mode) override {
    return inner_.start_send(data, to, mode);
  }
  Request start_receive(Bytes buffer, Match from) override {
    return inner_.start_receive(buffer, from);
  }
  Status wait(Request& request) override { return inner_.wait(request); }
  std::size_t wait_any(std::span<const Request> requests) override {
    return inner_.wait_any(requests);
  }
  bool test(Request request) override { return inner_.test(request); }
  bool is_complete(Request request) const override { return inner_.is_complete(request); }
  void cancel(Request& request) override { inner_.cancel(request); }
  std::uint64_t wait_while(const Word* word, std::uint64_t value) override {
    return inner_.wait_while(word, value);
  }
  void add_callback(ProgressCallback& callback) override { inner_.add_callback(callback); }

 private:
  Endpoint& inner_;
};

/// Owns a block of a rank's private memory, like a buffer that an application allocates.
class PrivateBlock : public Bytes {
 public:
  PrivateBlock(Endpoint& endpoint, std::size_t bytes, Content content)
      : Bytes(endpoint.transport().allocate(bytes, content)), endpoint_(endpoint) {}
  PrivateBlock(const PrivateBlock&) = delete;
  PrivateBlock& operator=(const PrivateBlock&) = delete;
  ~PrivateBlock() { endpoint_.transport().deallocate(*this); }

 private:
  Endpoint& endpoint_;
};

/// Reads and writes every byte, and leaves its value as it was.
inline void rewrite(Endpoint& endpoint, Bytes buffer) {
  endpoint.combine(buffer.data(), buffer, buffer, Type::int8, Operator::max);
}

}  // namespace shmsim
