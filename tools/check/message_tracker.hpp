// Tracks every message of a job, to check that it is received in the same call that sent it.
#pragma once

#include <list>
#include <map>
#include <vector>

#include "shmsim/algorithms/p2p/endpoint.hpp"
#include "shmsim/sim/transport.hpp"
#include "shmsim/tools/check/execution_checker.hpp"

namespace shmsim {

/// Its functions throw a Fault when they find a violation.
class MessageTracker {
 public:
  explicit MessageTracker(int ranks) : ranks_(ranks) {}

  void sent(int from, const Match& to, std::size_t bytes, EventNumber event);
  void received(int by, const Match& from);
  /// Calls are matched across ranks by counting, since all ranks make the same calls.
  void finished_a_call(int rank);

 private:
  struct Message {
    Match from;
    std::size_t bytes;
    int call;
    EventNumber event;
  };
  struct Rank {
    int calls_finished = 0;
    std::list<Message> unreceived;
  };

  void check_unreceived(int rank) const;

  std::vector<Rank> ranks_;
};

/// Wraps a rank's endpoint, and records every send and receive that passes through it.
class TrackedEndpoint final : public EndpointWrapper {
 public:
  TrackedEndpoint(Endpoint& real, MessageTracker& tracker, ExecutionChecker& checker);

  Request start_send(ConstBytes data, Match to, SendMode mode) override;
  Request start_receive(Bytes buffer, Match from) override;
  Status wait(Request& request) override;
  bool test(Request request) override;
  void cancel(Request& request) override;

  /// Throws a Fault if the call has left a request open or a message unreceived.
  void finished_a_call();

 private:
  struct Open {
    bool receives;
    std::uint32_t context;
    EventNumber event;
  };

  int rank() const { return transport().rank(); }

  MessageTracker& tracker_;
  ExecutionChecker& checker_;
  std::map<const Transfer*, Open> open_;
};

}  // namespace shmsim
