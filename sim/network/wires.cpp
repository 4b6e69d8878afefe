#include "shmsim/sim/network/wires.hpp"

#include <bit>

#include <fmt/core.h>

#include "shmsim/algorithms/transport/access.hpp"

namespace shmsim::sim {

Wires::Wires(const Network& network, std::deque<Node>& nodes, Kernel& kernel)
    : parameters_(network.parameters),
      nodes_(nodes),
      placement_(nodes.front().placement),
      observer_(nodes.front().options.observer),
      kernel_(kernel),
      fiber_(kernel.service_fiber()),
      fabric_(network, static_cast<int>(nodes.size())),
      card_free_at_(nodes.size()) {
  std::vector<std::byte*> next_bell;
  for (Node& node : nodes) {
    const Bytes bells =
        node.memory.allocate_for_card(node.residency, node.ranks.size() * padded_word_bytes,
                                      static_cast<int>(parameters_.card_numa));
    next_bell.push_back(bells.data());
  }
  completions_.reserve(placement_.size());
  for (const Location& at : placement_) {
    completions_.emplace_back(nodes[at.node], word_at(next_bell[at.node]));
    next_bell[at.node] += padded_word_bytes;
  }
}

WorkRequest& Wires::new_request() {
  if (spare_.empty()) return requests_.emplace_back();
  WorkRequest& request = *spare_.back();
  spare_.pop_back();
  return request = {};
}

void Wires::run() {
  while (true) {
    Instant due = std::max(now_, fabric_.deadline());
    if (!events_.empty()) due = std::min(due, events_.top().at);
    now_ = kernel_.sleep_until(fiber_, due == Instant::max() ? kernel_.never() : due);

    if (now_ >= fabric_.deadline()) {
      for (const auto& [name, at] : fabric_.catch_up(now_)) {
        WorkRequest& get = *std::bit_cast<WorkRequest*>(name);
        schedule(at + route(get.target, get.origin).latency, &Wires::land, get);
      }
    }
    while (!events_.empty() && events_.top().at <= now_) {
      const Event event = events_.top();
      events_.pop();
      (this->*event.step)(*event.request);
    }
  }
}

void Wires::schedule(Instant at, Step step, WorkRequest& request) {
  events_.push({at, scheduled_++, step, &request});
}

const protocol::Route& Wires::route(int from_rank, int to_rank) {
  return fabric_.route({node_of(from_rank), node_of(to_rank)});
}

Duration Wires::time_on_wire(const WorkRequest& request) {
  if (request.kind != Completion::Kind::received || request.bytes == 0) return {};
  return picoseconds(static_cast<double>(request.bytes) *
                     route(request.origin, request.target).ps_per_byte);
}

// Returns when the message's header has passed the card. The payload streams behind it, and
// meanwhile the card can start on the next header.
Instant Wires::pass_card(WorkRequest& request, int rank, Direction direction, Instant ready) {
  const Duration handling = nanoseconds(parameters_.card_message_ns);
  const Duration busy = std::max(handling, time_on_wire(request));
  Instant& free_at = card_free_at_[node_of(rank)][static_cast<std::size_t>(direction)];
  const Instant start = std::max(ready, free_at);
  free_at = start + busy;
  request.in_cards += start + handling - ready;
  if (observer_ != nullptr) {
    const std::string_view way = direction == Direction::out ? "out of" : "into";
    observer_->loaded(rank, fmt::format("network card {} node {}", way, node_of(rank)), busy);
  }
  return start + handling;
}

void Wires::post(WorkRequest& request, Instant ready) {
  const Instant arrival = pass_card(request, request.origin, Direction::out, ready) +
                          route(request.origin, request.target).latency;
  schedule(arrival, &Wires::arrive, request);
  kernel_.hasten(fiber_, arrival);
  if (arrival >= kernel_.never()) kernel_.refuse_time();
}

void Wires::arrive(WorkRequest& request) {
  const Instant through = pass_card(request, request.target, Direction::in, now_);
  if (request.access) {
    const bool reads = request.access->kind != RemoteAccess::Kind::write;
    schedule(through + time_on_wire(request) + nanoseconds(reads ? parameters_.card_dma_ns : 0),
             &Wires::carry_out, request);
  } else if (request.kind == Completion::Kind::received) {
    schedule(through + time_on_wire(request), &Wires::deliver, request);
  } else {
    schedule(through + nanoseconds(parameters_.card_dma_ns), &Wires::read_out, request);
  }
}

void Wires::deliver(WorkRequest& request) {
  completions_[request.target].push(request, now_);
}

void Wires::read_out(WorkRequest& request) {
  fabric_.start({std::bit_cast<std::uint64_t>(&request),
                 {node_of(request.target), node_of(request.origin)},
                 request.bytes,
                 now_});
}

void Wires::land(WorkRequest& request) {
  move_data(request.local, request.remote, request.bytes);
  overwrite(request.local, request.bytes, request.origin, request);
  completions_[request.origin].push(request, now_);
}

void Wires::carry_out(WorkRequest& request) {
  const RemoteAccess& access = *request.access;
  const Duration way_back = route(request.target, request.origin).latency;
  request.bytes = access.local.size();
  if (access.kind == RemoteAccess::Kind::write) {
    move_data(request.remote, request.local, request.bytes);
    overwrite(request.remote, request.bytes, request.target, request);
    return schedule(now_ + way_back, &Wires::count, request);
  }
  move_data(request.local, request.remote, request.bytes);
  if (access.kind == RemoteAccess::Kind::atomic) {
    const auto [operand, expected] = access.atomic;
    const WordAt word = request.remote.word();
    const std::uint64_t previous = word.get();
    if (!expected || previous == *expected) word.set(expected ? operand : previous + operand);
    if (word.get() != previous) overwrite(request.remote, request.bytes, request.target, request);
  }
  schedule(pass_card(request, request.target, Direction::out, now_) + way_back, &Wires::come_back,
           request);
}

void Wires::come_back(WorkRequest& request) {
  schedule(pass_card(request, request.origin, Direction::in, now_) + time_on_wire(request),
           &Wires::count, request);
}

void Wires::count(WorkRequest& request) {
  if (request.access->kind != RemoteAccess::Kind::write) {
    overwrite(request.local, request.bytes, request.origin, request);
  }
  advance(nodes_[node_of(request.origin)], request.access->counter, request, now_);
  retire(request);
}

// The card writes to memory, so the data is in no cache afterwards.
void Wires::overwrite(const Place& place, std::size_t bytes, int owner, const WorkRequest& cause) {
  if (place.allocation == nullptr) return;
  Node& node = nodes_[node_of(owner)];
  const Range lines = place.range(bytes).in_whole_lines();
  if (place.is_shared()) {
    for (std::size_t offset = lines.begin; offset < lines.end; offset += line_bytes) {
      take_line(node, place.allocation->directory->find(offset), cause, now_);
    }
    if (fits_one_line(place.offset, bytes) && place.line() != nullptr) return;
  }
  Bill paid_by_the_card;
  node.residency.stream(lines, placement_[owner], paid_by_the_card);
}

}  // namespace shmsim::sim
