// One rank's message layer, with the types of its queue and its transport erased.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "shmsim/algorithms/transport.hpp"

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

  // The transport's own operations, for code that is not a template.
  virtual int rank() const = 0;
  virtual int size() const = 0;
  virtual Location location(int rank) const = 0;
  virtual Instant now() = 0;
  virtual Bytes allocate(std::size_t bytes, Content content) = 0;
  virtual void deallocate(Bytes block) = 0;
  virtual Content content(const std::byte* address) const = 0;
  virtual void copy(std::byte* to, ConstBytes from) = 0;
  virtual void combine(std::byte* to, ConstBytes left, ConstBytes right, Type type,
                       const Reduction& reduction) = 0;
  virtual void compute(Duration duration) = 0;
  virtual void charge(Cycles cycles) = 0;

  /// Whether the kernel allows cross-memory attach and the library is set to use it.
  virtual bool uses_cma() const = 0;

  /// Allocates temporary memory. As with malloc, successive calls are likely to reuse a block.
  virtual Bytes allocate_scratch(std::size_t bytes, Content content) = 0;
  virtual void free_scratch(Bytes block) = 0;

  Traffic traffic;
  CallListener* listener = nullptr;
  /// The results that all ranks of the job share. Null unless they run in one process.
  ComputeOnce* compute_once = nullptr;
};

/// Owns a block of a rank's private memory, like a buffer that an application allocates.
class PrivateBlock : public Bytes {
 public:
  PrivateBlock(Endpoint& endpoint, std::size_t bytes, Content content)
      : Bytes(endpoint.allocate(bytes, content)), endpoint_(endpoint) {}
  PrivateBlock(const PrivateBlock&) = delete;
  PrivateBlock& operator=(const PrivateBlock&) = delete;
  ~PrivateBlock() { endpoint_.deallocate(*this); }

 private:
  Endpoint& endpoint_;
};

/// Reads and writes every byte, and leaves its value as it was.
inline void rewrite(Endpoint& endpoint, Bytes buffer) {
  endpoint.combine(buffer.data(), buffer, buffer, Type::int8, Operator::max);
}

}  // namespace shmsim
