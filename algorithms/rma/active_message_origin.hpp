// The origin's side of the `message` path.
#pragma once

#include <list>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/config/one_sided.hpp"
#include "shmsim/algorithms/p2p/endpoint.hpp"
#include "shmsim/algorithms/rma/active_message.hpp"

namespace shmsim::rma {

/// Whether operations must complete only at the origin, or at the target too.
enum class Finish : std::uint8_t { locally, remotely };

class ActiveMessageOrigin {
 public:
  ActiveMessageOrigin(Comm& comm, const Policy& policy)
      : comm_(comm), endpoint_(comm.endpoint()), transport_(comm.transport()), policy_(policy) {}

  void send(const Operation& operation);
  bool is_idle() const { return pending_.empty(); }
  /// Completes the pending operations on `target`, or on all targets if it is empty.
  void finish(std::optional<int> target, Finish where);

 private:
  struct PendingOperation {
    int target = 0;
    ActiveMessage request;
    Segments segments;
    Bytes result;
    std::optional<Scratch> packed_data;
    std::optional<Scratch> packed_result;
    Requests sends;
    Request reply;
  };

  void send_data(PendingOperation& pending, ConstBytes data);
  void end(PendingOperation& pending);
  template <class Copy>
  void for_each_packed(const Segments& segments, Copy copy);

  Comm& comm_;
  Endpoint& endpoint_;
  AnyTransport& transport_;
  const Policy& policy_;
  std::list<PendingOperation> pending_;  // The oldest first.
};

}  // namespace shmsim::rma
