// A communicator. Collectives that send messages are written against this class.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "shmsim/algorithms/call.hpp"
#include "shmsim/algorithms/comm/abstract_library.hpp"
#include "shmsim/algorithms/comm/context_ids.hpp"
#include "shmsim/algorithms/comm/membership.hpp"
#include "shmsim/algorithms/p2p/endpoint.hpp"
#include "shmsim/algorithms/registry.hpp"

namespace shmsim {

using Requests = boost::container::small_vector<Request, 16>;

/// Temporary memory for the length of a call.
class Scratch : public Bytes {
 public:
  Scratch(Endpoint& endpoint, std::size_t bytes, Content content)
      : Bytes(endpoint.scratch_pool().allocate(bytes, content)), endpoint_(endpoint) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { endpoint_.scratch_pool().deallocate(*this); }

 private:
  Endpoint& endpoint_;
};

/// Is notified of each collective call on an endpoint, including calls nested in other collectives.
class CallListener {
 public:
  virtual ~CallListener() = default;

  /// `AbstractLibrary::select` takes the same arguments.
  virtual void began(const Shape& shape, const Choice* asked) = 0;
  virtual void ended() = 0;
};

class Comm {
 public:
  /// The default tag. It is reserved for collectives, and `any_tag` does not match it.
  static constexpr int collective_tag = -2;

  /// The communicator of the whole job.
  Comm(Endpoint& endpoint, const AbstractLibrary& library);
  /// A communicator of some of the job's ranks. It agrees on no context id, so the endpoint has to
  /// keep its messages apart from others.
  Comm(Endpoint& endpoint, const AbstractLibrary& library, const Group& group);
  Comm(const Comm&) = delete;
  Comm& operator=(const Comm&) = delete;
  ~Comm();

  int rank() const { return rank_; }
  int size() const { return group_.size(); }
  const Group& group() const { return group_; }
  Location location(int rank) const { return transport().location(group_.job_rank(rank)); }
  Endpoint& endpoint() const { return endpoint_; }
  AnyTransport& transport() const { return endpoint_.transport(); }
  const AbstractLibrary& library() const { return library_; }

  // Point to point. Messages between two ranks that match the same receive arrive in order.

  Request isend(ConstBytes data, int to, int tag = collective_tag) {
    return endpoint_.start_send(data, match(to, tag), SendMode::nonblocking);
  }
  /// Completes only once the receive has been posted.
  Request issend(ConstBytes data, int to, int tag = collective_tag) {
    return endpoint_.start_send(data, match(to, tag), SendMode::synchronous);
  }
  Request irecv(Bytes buffer, int from, int tag = collective_tag) {
    return endpoint_.start_receive(
        buffer, from == any_source ? Match{any_source, tag, group_.context()} : match(from, tag));
  }
  void send(ConstBytes data, int to, int tag = collective_tag) {
    Request sending = endpoint_.start_send(data, match(to, tag), SendMode::blocking);
    wait(sending);
  }
  /// Returns only once the receive has been posted.
  void ssend(ConstBytes data, int to, int tag = collective_tag) {
    Request sending = issend(data, to, tag);
    wait(sending);
  }
  void recv(Bytes buffer, int from, int tag = collective_tag) {
    Request receiving = irecv(buffer, from, tag);
    wait(receiving);
  }
  /// Posts the receive, sends, and waits for the receive.
  void sendrecv(ConstBytes data, int to, Bytes buffer, int from, int tag = collective_tag) {
    Request receiving = irecv(buffer, from, tag);
    send(data, to, tag);
    wait(receiving);
  }

  /// Leaves the request empty.
  void wait(Request& request) {
    if (request.transfer != nullptr) endpoint_.wait(request);
  }
  /// Waits for a receive, and returns the source, tag and length of its message.
  Status wait_for_status(Request request) {
    Status status = endpoint_.wait(request);
    status.source = group_.member(status.source);
    return status;
  }
  /// Leaves `requests` empty.
  void wait_all(Requests& requests);
  /// Completes one request and returns its index, or `requests.size()` if all are empty.
  std::size_t wait_any(std::span<Request> requests);
  bool test(Request request) { return endpoint_.test(request); }

  // Local work.

  /// Copies to the start of `to`; does nothing if the data is already there.
  void copy(Bytes to, ConstBytes from) {
    if (to.data() != from.data() && !from.empty()) endpoint_.copy(to.data(), from);
  }
  /// to = left op right, where `left` comes from the lower ranks and `to` may be either operand.
  void combine(Bytes to, ConstBytes left, ConstBytes right, const Call& call) {
    if (element_cost_.count > 0) charge_elements(left.size() / call.element_bytes());
    endpoint_.combine(to.data(), left, right, call.type, call.reduction);
  }
  /// Allocates a temporary buffer. It is real or timing-only, like the call's own buffers.
  Scratch scratch(std::size_t bytes, const Call& call);

  // Collectives.

  /// Runs the call with the algorithm that the library selects.
  void run(const Call& call) { run(call, nullptr); }
  /// Runs the call with `choice` or its fall-back. If `choice` is null, the library selects.
  void run(const Call& call, const Choice* choice);
  void barrier() { run(Call::barrier()); }
  Shape shape_of(const Call& call) const;

  /// A barrier that uses only messages, whatever algorithms the library selects.
  void message_barrier() { highest_of(0); }

  /// Collective, but sends nothing. Returns the result of `make`, which must be the same on all
  /// ranks. Ranks that share a process also share the object.
  template <class Make>
  auto once(Make make) {
    return membership_->compute_once.get(rank_, make);
  }

  // Communicators. Making one is collective; each rank may destroy its own at any time.

  /// MPI_Comm_split: ranks of one colour form a communicator, ordered by key and then by rank. A
  /// rank with a negative colour gets null.
  std::unique_ptr<Comm> split(int colour, int key);
  std::unique_ptr<Comm> dup();
  /// Creates communicators for an algorithm's own use. Each rank lists the members of its new
  /// communicator, in their new order. The lists of any two ranks must be equal or disjoint. A rank
  /// with an empty list gets null.
  std::unique_ptr<Comm> create(std::span<const int> ranks);
  /// The context ids that this rank uses, across all its communicators.
  ContextIds& context_ids() const { return *context_ids_; }

 private:
  /// A cached selection of an algorithm. Selecting takes several times as long as a short call.
  struct Decision {
    Shape shape;
    std::optional<Choice> asked;
    Plan* plan = nullptr;

    bool is_for(const Shape& call, const Choice* choice) const {
      return shape == call && (choice != nullptr ? asked == *choice : !asked);
    }
  };

  Comm(const Comm& parent, std::shared_ptr<Membership> membership, std::uint32_t context);
  Comm(Endpoint& endpoint, const AbstractLibrary& library, std::shared_ptr<Membership> membership,
       std::uint32_t context, std::shared_ptr<ContextIds> context_ids);

  Match match(int peer, int tag) const {
    if (peer < 0 || peer >= size()) refuse_rank(peer);
    return {group_.job_rank(peer), tag, group_.context()};
  }
  [[noreturn]] void refuse_rank(int rank) const;
  void charge_elements(std::size_t elements) const;
  std::uint32_t highest_of(std::uint32_t own);
  Plan& selected_plan(const Shape& shape, const Choice* asked);
  const Decision& decide(Shape shape, const Choice* asked);
  Plan& plan_for(const Choice& choice);
  std::unique_ptr<Comm> make_subcommunicator(std::span<const int> ranks, std::uint32_t context);

  Endpoint& endpoint_;
  const AbstractLibrary& library_;
  std::shared_ptr<Membership> membership_;
  Group group_;
  int rank_;
  Spread spread_;
  bool cma_;
  Cycles call_cost_;
  Cycles element_cost_;
  std::shared_ptr<ContextIds> context_ids_;
  int calls_until_established_;
  std::vector<std::pair<Choice, std::unique_ptr<Plan>>> plans_;
  std::unordered_multimap<std::size_t, Decision> decisions_;  // By the bytes of the shape.
  std::array<const Decision*, collective_names.size()> last_decisions_{};
};

}  // namespace shmsim
