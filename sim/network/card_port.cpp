#include "shmsim/sim/network/card_port.hpp"

#include "shmsim/sim/network/wires.hpp"
#include "shmsim/sim/transport.hpp"

namespace shmsim::sim {

CardPort::CardPort(Transport& transport, Node& node, Timeline& timeline, Wires& wires)
    : transport_(transport),
      node_(node),
      timeline_(timeline),
      wires_(wires),
      max_packet_(static_cast<std::size_t>(wires.parameters().card_packet_bytes)) {
  const Level apart = node.geography.to_memory(node.placement[timeline.rank()],
                                               static_cast<int>(wires.parameters().card_numa));
  detour_ = std::max(Duration{}, node.coherence.memory_latency(apart) -
                                     node.coherence.memory_latency(Level::numa));
  read_ps_per_byte_ = node.parameters.read_memory_ps_per_byte[apart];
}

const Word* CardPort::bell() const {
  return wires_.completions(timeline_.rank()).bell();
}

Operation& CardPort::prepare(Completion::Kind kind, int rank, Note note, std::size_t bytes) {
  Operation& operation = wires_.new_operation();
  operation.kind = kind;
  operation.origin = timeline_.rank();
  operation.target = rank;
  operation.note = note;
  operation.bytes = bytes;
  return operation;
}

void CardPort::post(Operation& operation, double core_ns, double card_ns) {
  timeline_.work_alone(Activity::software, nanoseconds(core_ns));
  timeline_.take_turn();
  operation.issued = timeline_.now();
  wires_.post(operation, operation.issued + detour_ + nanoseconds(card_ns));
}

void CardPort::send(int rank, Note note, ConstBytes payload) {
  Operation& packet = prepare(Completion::Kind::received, rank, note, payload.size());
  const bool real = transport_.content(payload.data()) == Content::real;
  packet.data.resize(real ? payload.size() : 0);
  transport_.copy(real ? packet.data.data() : nullptr, payload);
  const NetworkParameters& card = wires_.parameters();
  const bool is_inline = static_cast<double>(payload.size()) <= card.card_inline_bytes;
  post(packet, card.card_send_ns, is_inline ? 0 : card.card_dma_ns);
}

void CardPort::get(Bytes to, int rank, RemoteAddress from, Note note) {
  Operation& get = prepare(Completion::Kind::fetched, rank, note, to.size());
  get.local = node_.memory.find(to.data(), to.size());
  get.remote = node_.memory.find(AddressSpace::pointer_to(from), to.size());
  post(get, wires_.parameters().card_rdma_ns, 0);
}

// A packet is paid for here as if it came from memory. To the transport it is then one of the
// rank's ordinary variables or, as a null pointer, one that holds no data.
Completion CardPort::take() {
  if (taken_ != nullptr) wires_.retire(*taken_);
  taken_ = &wires_.completions(timeline_.rank()).pop();
  const Operation& operation = *taken_;
  timeline_.work_alone(Activity::software, nanoseconds(wires_.parameters().card_receive_ns));
  if (operation.kind != Completion::Kind::received) {
    return {operation.kind, operation.target, operation.note, {}};
  }
  timeline_.work_alone(Activity::copy,
                       picoseconds(static_cast<double>(operation.bytes) * read_ps_per_byte_));
  const std::byte* data = operation.data.empty() ? nullptr : operation.data.data();
  return {operation.kind, operation.origin, operation.note, {data, operation.bytes}};
}

}  // namespace shmsim::sim
