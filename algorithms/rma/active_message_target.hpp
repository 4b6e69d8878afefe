// The target's side of the `message` path. It runs whenever its rank makes progress on messages, in
// any call.
#pragma once

#include <deque>

#include "shmsim/algorithms/rma/active_message.hpp"
#include "shmsim/algorithms/rma/executor.hpp"

namespace shmsim::rma {

class ActiveMessageTarget final : public ProgressCallback {
 public:
  ActiveMessageTarget(Comm& comm, const Policy& policy, Bytes memory, Executor& executor);
  ActiveMessageTarget(const ActiveMessageTarget&) = delete;
  ActiveMessageTarget& operator=(const ActiveMessageTarget&) = delete;
  ~ActiveMessageTarget() override;

  void on_progress() override;
  /// Serves all that has arrived.
  void poll();
  /// Waits until the last replies have been sent. Call it only when no more requests can arrive.
  void flush_replies();

 private:
  struct Reply {
    std::optional<Scratch> result;
    Request sending;
  };
  struct LockRequest {
    int rank;
    Lock lock;
  };

  void await_request();
  void read_request();
  void execute();
  Bytes in_window() const { return memory_.subspan(request_.header.offset, request_.header.bytes); }
  bool is_plain(Operation::Kind kind) const {
    return request_.header.kind == kind && request_.segments() == 0;
  }
  void grant_locks();

  Comm& comm_;
  Endpoint& endpoint_;
  const Policy& policy_;
  Bytes memory_;
  Executor& executor_;
  std::uint64_t requests_received_ = 0;

  // The current request. The target is waiting either for its header, or for the rest of it.
  ActiveMessage request_{};
  Request header_arrival_;
  Requests body_arrivals_;
  int origin_ = 0;
  Segments segments_;
  std::optional<Scratch> staged_;

  std::deque<Reply> replies_;

  std::deque<LockRequest> lock_requests_;
  int holders_ = 0;
  Lock held_ = Lock::shared;
};

}  // namespace shmsim::rma
