#include "shmsim/sim/card_driver.hpp"

#include "shmsim/sim/network/network_engine.hpp"
#include "shmsim/sim/transport.hpp"

namespace shmsim::sim {

CardDriver::CardDriver(Transport& transport, Node& node, RankClock& clock, NetworkEngine& network)
    : transport_(transport),
      node_(node),
      clock_(clock),
      network_(network),
      max_packet_(static_cast<std::size_t>(network.parameters().card_packet_bytes)) {
  const Level apart = node.distances.to_memory(node.placement[clock.rank()],
                                               static_cast<int>(network.parameters().card_numa));
  detour_ = std::max(Duration{}, node.coherence.memory_latency(apart) -
                                     node.coherence.memory_latency(Level::numa));
  read_ps_per_byte_ = node.parameters.read_memory_ps_per_byte[apart];
}

const Word* CardDriver::completion_counter() const {
  return network_.completions(clock_.rank()).completion_counter();
}

WorkRequest& CardDriver::prepare(Completion::Kind kind, int rank, CardHeader header,
                                 std::size_t bytes) {
  WorkRequest& request = network_.new_request();
  request.kind = kind;
  request.origin = clock_.rank();
  request.target = rank;
  request.header = header;
  request.bytes = bytes;
  return request;
}

void CardDriver::submit(WorkRequest& request, double core_ns, double card_ns) {
  clock_.work_alone(Activity::software, nanoseconds(core_ns));
  clock_.take_turn();
  request.issued = clock_.now();
  network_.post(request, request.issued + detour_ + nanoseconds(card_ns));
}

void CardDriver::submit_packet(WorkRequest& packet) {
  const NetworkParameters& card = network_.parameters();
  const bool is_inline = static_cast<double>(packet.bytes) <= card.card_inline_bytes;
  submit(packet, card.card_send_ns, is_inline ? 0 : card.card_dma_ns);
}

void CardDriver::send(int rank, CardHeader header, ConstBytes payload) {
  WorkRequest& packet = prepare(Completion::Kind::received, rank, header, payload.size());
  const bool real = Transport::content(payload.data()) == Content::real;
  packet.data.resize(real ? payload.size() : 0);
  transport_.copy(real ? packet.data.data() : nullptr, payload);
  submit_packet(packet);
}

void CardDriver::get(Bytes to, int rank, RemoteAddress from, CardHeader header) {
  WorkRequest& get = prepare(Completion::Kind::fetched, rank, header, to.size());
  get.local = node_.memory.find(to.data(), to.size());
  get.remote = node_.memory.find(AddressSpace::pointer_to(from), to.size());
  submit(get, network_.parameters().card_rdma_ns, 0);
}

// The remote keys were exchanged when the window was created, so a one-sided access costs the core
// no more than a packet does.
void CardDriver::post(const RemoteAccess& access) {
  const std::size_t bytes = access.local.size();
  WorkRequest& packet = prepare(Completion::Kind::received, access.rank, {},
                                access.kind == RemoteAccess::Kind::read ? 0 : bytes);
  packet.access = std::make_unique<RemoteAccess>(access);
  packet.local = node_.memory.find(access.local.data(), bytes);
  packet.remote = node_.memory.find(AddressSpace::pointer_to(access.remote), bytes);
  submit_packet(packet);
}

void CardDriver::register_pages(std::size_t pages) {
  const NetworkParameters& card = network_.parameters();
  clock_.work_alone(
      Activity::software,
      nanoseconds(card.card_register_ns + static_cast<double>(pages) * card.card_register_page_ns));
}

// Reading a packet's payload is charged here, as a read from memory. Afterwards the transport
// treats the payload as one of the rank's ordinary variables. A timing-only payload is a null
// pointer.
Completion CardDriver::take() {
  if (taken_ != nullptr) network_.retire(*taken_);
  taken_ = &network_.completions(clock_.rank()).pop();
  const WorkRequest& request = *taken_;
  clock_.work_alone(Activity::software, nanoseconds(network_.parameters().card_receive_ns));
  if (request.kind != Completion::Kind::received) {
    return {request.kind, request.target, request.header, {}};
  }
  clock_.work_alone(Activity::copy,
                    picoseconds(static_cast<double>(request.bytes) * read_ps_per_byte_));
  const std::byte* data = request.data.empty() ? nullptr : request.data.data();
  return {request.kind, request.origin, request.header, {data, request.bytes}};
}

}  // namespace shmsim::sim
