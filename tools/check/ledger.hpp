// Tracks every message of a job, to check that it is received in the same call that sent it.
#pragma once

#include <list>
#include <map>
#include <vector>

#include "shmsim/algorithms/p2p/endpoint_on.hpp"
#include "shmsim/sim/transport.hpp"
#include "shmsim/tools/check/inspector.hpp"

namespace shmsim {

/// Its functions throw a Fault when they find a violation.
class Ledger {
 public:
  explicit Ledger(int ranks) : ranks_(ranks) {}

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
    std::list<Message> due;
  };

  void check_overdue(int rank) const;

  std::vector<Rank> ranks_;
};

/// Wraps a rank's endpoint, and records every send and receive that passes through it.
class AuditedEndpoint final : public EndpointOn<sim::Transport> {
 public:
  AuditedEndpoint(Endpoint& real, const Messaging& messaging, Ledger& ledger, Inspector& inspector);

  Request start_send(ConstBytes data, Match to, SendMode mode) override;
  Request start_receive(Bytes room, Match from) override;
  Status wait(Request& request) override;
  std::size_t wait_any(std::span<const Request> requests) override {
    return real_.wait_any(requests);
  }
  bool test(Request request) override;
  std::uint64_t wait_while(const Word* word, std::uint64_t value) override {
    return real_.wait_while(word, value);
  }
  void add(Service& service) override { real_.add(service); }
  bool is_complete(Request request) const override { return real_.is_complete(request); }
  void cancel(Request& request) override;
  std::unique_ptr<rma::Hardware> hardware() override;

  /// Throws a Fault if the call has left a request open or a message unreceived.
  void finished_a_call();

 private:
  struct Open {
    bool receives;
    std::uint32_t context;
    EventNumber event;
  };

  EndpointOn& real_;
  Ledger& ledger_;
  Inspector& inspector_;
  std::map<const Transfer*, Open> open_;
};

}  // namespace shmsim
