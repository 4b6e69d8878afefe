// The target's side of the `message` path. It runs whenever its rank makes progress on messages, in
// any call.
#pragma once

#include <deque>

#include "shmsim/algorithms/rma/executor.hpp"
#include "shmsim/algorithms/rma/parcel.hpp"

namespace shmsim::rma {

class Server final : public Service {
 public:
  Server(Comm& comm, ServingEndpoint& endpoint, const Policy& policy, Bytes memory,
         Executor& executor);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() override;

  void serve() override;
  /// Serves all that has arrived.
  void poll();
  /// Waits until the last replies have been sent. Call it only when no more requests can arrive.
  void settle();

 private:
  struct Reply {
    std::optional<Scratch> result;
    Request sending;
  };
  struct Applicant {
    int rank;
    Lock lock;
  };

  void await_parcel();
  void open_parcel();
  void carry_out();
  Bytes in_window() const { return memory_.subspan(parcel_.header.offset, parcel_.header.bytes); }
  bool is_plain(Operation::Kind kind) const {
    return parcel_.header.kind == kind && parcel_.segments() == 0;
  }
  void grant_locks();

  Comm& comm_;
  ServingEndpoint& endpoint_;
  const Policy& policy_;
  Bytes memory_;
  Executor& executor_;
  std::uint64_t parcels_ = 0;

  // The current request. The target is waiting either for its header, or for the rest of it.
  Parcel parcel_{};
  Request parcel_arrival_;
  Requests body_arrivals_;
  int origin_ = 0;
  Segments segments_;
  std::optional<Scratch> staged_;

  std::deque<Reply> replies_;

  std::deque<Applicant> applicants_;
  int holders_ = 0;
  Lock held_ = Lock::shared;
};

}  // namespace shmsim::rma
