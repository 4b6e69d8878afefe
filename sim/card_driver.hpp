// One rank's interface to its node's network card. It charges the time that the core spends.
// algorithms/transport/card.hpp describes the operations.
#pragma once

#include "shmsim/algorithms/transport/card.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim::sim {

class RankClock;
class Transport;
class NetworkEngine;
struct Node;
struct WorkRequest;

class CardDriver {
 public:
  CardDriver(Transport& transport, Node& node, RankClock& clock, NetworkEngine& network);

  std::size_t max_packet() const { return max_packet_; }
  void send(int rank, CardHeader header, ConstBytes payload);
  void get(Bytes to, int rank, RemoteAddress from, CardHeader header);
  void post(const RemoteAccess& access);
  void register_pages(std::size_t pages);
  const Word* completion_counter() const;
  Completion take();

 private:
  WorkRequest& prepare(Completion::Kind kind, int rank, CardHeader header, std::size_t bytes);
  void submit(WorkRequest& request, double core_ns, double card_ns);
  void submit_packet(WorkRequest& packet);

  Transport& transport_;
  Node& node_;
  RankClock& clock_;
  NetworkEngine& network_;
  std::size_t max_packet_;
  Duration detour_;          // The added latency if the card is on another NUMA node.
  double read_ps_per_byte_;  // The cost of reading data that the card has written.
  WorkRequest* taken_ = nullptr;
};

static_assert(Card<CardDriver>);

}  // namespace shmsim::sim
