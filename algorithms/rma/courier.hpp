// The origin's side of the `message` path.
#pragma once

#include <list>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/rma/hardware.hpp"
#include "shmsim/algorithms/rma/parcel.hpp"
#include "shmsim/algorithms/rma/policy.hpp"

namespace shmsim::rma {

/// Whether operations must complete only at the origin, or at the target too.
enum class Finish : std::uint8_t { locally, remotely };

class Courier {
 public:
  Courier(Comm& comm, ServingEndpoint& endpoint, Hardware& hardware, const Policy& policy)
      : comm_(comm), endpoint_(endpoint), hardware_(hardware), policy_(policy) {}

  void send(const Operation& operation);
  bool is_idle() const { return errands_.empty(); }
  /// Completes the pending operations on `target`, or on all targets if it is empty.
  void finish(std::optional<int> target, Finish where);

 private:
  struct Errand {
    int target = 0;
    Parcel parcel;
    Segments segments;
    Bytes result;
    std::optional<Scratch> packed_data;
    std::optional<Scratch> packed_result;
    Requests sends;
    Request reply;
  };

  void send_data(Errand& errand, ConstBytes data);
  void end(Errand& errand);
  template <class Copy>
  void for_each_packed(const Segments& segments, Copy copy);

  Comm& comm_;
  ServingEndpoint& endpoint_;
  Hardware& hardware_;
  const Policy& policy_;
  std::list<Errand> errands_;  // The oldest first.
};

}  // namespace shmsim::rma
