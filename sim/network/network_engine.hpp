// The network cards of all nodes and the fabric between them. Moves each request from its origin to
// its completion, in these steps:
//
//   send   card out, route, card in, the target's queue
//   get    card out, route, card in, a flow back, the origin's queue
//   write  card out, route, card in, memory, an acknowledgement back, the origin's counter
//   read   card out, route, card in, memory, the same way back as a packet, the origin's counter
//
// A card serves one message at a time in each direction, first come first served. A packet is
// charged for its route's latency and its slowest link, but only flows compete for links within the
// fabric. Not modelled: a limit on a card's queue, and the load that its copies put on memory.
#pragma once

#include <deque>
#include <queue>
#include <vector>

#include "shmsim/sim/kernel/scheduler.hpp"
#include "shmsim/sim/network/fabric.hpp"
#include "shmsim/sim/network/work_request.hpp"

namespace shmsim::sim {

class NetworkEngine {
 public:
  NetworkEngine(const Network& network, std::deque<Node>& nodes, Scheduler& scheduler);

  const NetworkParameters& parameters() const { return parameters_; }
  CompletionQueue& completions(int rank) { return completions_[rank]; }

  WorkRequest& new_request();
  void retire(WorkRequest& request) { spare_.push_back(&request); }

  /// The calling rank must have its turn. The request reaches the card at `ready`.
  void post(WorkRequest& request, Instant ready);

  /// The body of the event kernel's service fiber.
  void run();

 private:
  using Step = void (NetworkEngine::*)(WorkRequest&);

  struct Event {
    Instant at;
    std::uint64_t order;
    Step step;
    WorkRequest* request;

    bool operator<(const Event& other) const {
      return std::pair(at, order) > std::pair(other.at, other.order);
    }
  };

  enum class Direction : std::uint8_t { out, in };

  // The steps of a request. Each runs as an event.
  void arrive(WorkRequest& request);
  void start_get_flow(WorkRequest& request);
  void complete_get(WorkRequest& request);
  void deliver(WorkRequest& request);
  void perform_access(WorkRequest& request);
  void receive_response(WorkRequest& request);
  void complete_access(WorkRequest& request);

  void schedule(Instant at, Step step, WorkRequest& request);
  int node_of(int rank) const { return placement_[rank].node; }
  const protocol::Route& route(int from_rank, int to_rank);
  Duration time_on_wire(const WorkRequest& request);
  Instant pass_card(WorkRequest& request, int rank, Direction direction, Instant ready);
  void overwrite(const MemoryRef& ref, std::size_t bytes, int owner, const WorkRequest& cause);

  NetworkParameters parameters_;
  std::deque<Node>& nodes_;
  const Placement& placement_;
  Observer* observer_;
  Scheduler& scheduler_;
  int fiber_;
  Fabric fabric_;
  std::vector<std::array<Instant, 2>> card_free_at_;  // By node and direction.
  std::deque<WorkRequest> requests_;
  std::vector<WorkRequest*> spare_;
  std::vector<CompletionQueue> completions_;
  std::priority_queue<Event> events_;
  std::uint64_t scheduled_ = 0;
  Instant now_;
};

}  // namespace shmsim::sim
