#include "shmsim/sim/network/network_engine.hpp"

#include <bit>
#include <cassert>

#include <fmt/core.h>

#include "shmsim/algorithms/transport/access.hpp"

namespace shmsim::sim {

NetworkEngine::NetworkEngine(const Network& network, std::deque<Node>& nodes, Scheduler& scheduler)
    : parameters_(network.parameters),
      nodes_(nodes),
      placement_(nodes.front().placement),
      observer_(nodes.front().options.observer),
      scheduler_(scheduler),
      fiber_(scheduler.service_fiber()),
      fabric_(network, static_cast<int>(nodes.size())),
      card_free_at_(nodes.size()) {
  std::vector<std::byte*> next_bell;
  for (Node& node : nodes) {
    const Bytes bells =
        node.memory.allocate_for_card(node.range_model, node.ranks.size() * padded_word_bytes,
                                      static_cast<int>(parameters_.card_numa));
    next_bell.push_back(bells.data());
  }
  completions_.reserve(placement_.size());
  for (const Location& at : placement_) {
    completions_.emplace_back(nodes[at.node], word_at(next_bell[at.node]));
    next_bell[at.node] += padded_word_bytes;
  }
}

WorkRequest& NetworkEngine::new_request() {
  if (spare_.empty()) return requests_.emplace_back();
  WorkRequest& request = *spare_.back();
  spare_.pop_back();
  return request = {};
}

void NetworkEngine::run() {
  while (true) {
    Instant due = std::max(now_, fabric_.deadline());
    if (!events_.empty()) due = std::min(due, events_.top().at);
    now_ = scheduler_.sleep_until(fiber_, due == Instant::max() ? scheduler_.never() : due);

    if (now_ >= fabric_.deadline()) {
      for (const auto& [name, at] : fabric_.catch_up(now_)) {
        WorkRequest& get = *std::bit_cast<WorkRequest*>(name);
        schedule(at + route(get.target, get.origin).latency, &NetworkEngine::complete_get, get);
      }
    }
    while (!events_.empty() && events_.top().at <= now_) {
      const Event event = events_.top();
      events_.pop();
      (this->*event.step)(*event.request);
    }
  }
}

void NetworkEngine::schedule(Instant at, Step step, WorkRequest& request) {
  assert(at >= now_);
  events_.push({at, scheduled_++, step, &request});
}

const protocol::Route& NetworkEngine::route(int from_rank, int to_rank) {
  return fabric_.route({node_of(from_rank), node_of(to_rank)});
}

Duration NetworkEngine::time_on_wire(const WorkRequest& request) {
  if (request.kind != Completion::Kind::received || request.bytes == 0) return {};
  return picoseconds(static_cast<double>(request.bytes) *
                     route(request.origin, request.target).ps_per_byte);
}

// Returns when the message's header has passed the card. The payload streams behind it, and
// meanwhile the card can start on the next header.
Instant NetworkEngine::pass_card(WorkRequest& request, int rank, Direction direction,
                                 Instant ready) {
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

void NetworkEngine::post(WorkRequest& request, Instant ready) {
  const Instant arrival = pass_card(request, request.origin, Direction::out, ready) +
                          route(request.origin, request.target).latency;
  schedule(arrival, &NetworkEngine::arrive, request);
  scheduler_.wake_earlier(fiber_, arrival);
  if (arrival >= scheduler_.never()) scheduler_.refuse_time();
}

void NetworkEngine::arrive(WorkRequest& request) {
  const Instant through = pass_card(request, request.target, Direction::in, now_);
  if (request.access) {
    const bool reads = request.access->kind != RemoteAccess::Kind::write;
    schedule(through + time_on_wire(request) + nanoseconds(reads ? parameters_.card_dma_ns : 0),
             &NetworkEngine::perform_access, request);
  } else if (request.kind == Completion::Kind::received) {
    schedule(through + time_on_wire(request), &NetworkEngine::deliver, request);
  } else {
    schedule(through + nanoseconds(parameters_.card_dma_ns), &NetworkEngine::start_get_flow,
             request);
  }
}

void NetworkEngine::deliver(WorkRequest& request) {
  completions_[request.target].push(request, now_);
}

void NetworkEngine::start_get_flow(WorkRequest& request) {
  fabric_.start({std::bit_cast<std::uint64_t>(&request),
                 {node_of(request.target), node_of(request.origin)},
                 request.bytes,
                 now_});
}

void NetworkEngine::complete_get(WorkRequest& request) {
  move_data(request.local, request.remote, request.bytes);
  overwrite(request.local, request.bytes, request.origin, request);
  completions_[request.origin].push(request, now_);
}

void NetworkEngine::perform_access(WorkRequest& request) {
  const RemoteAccess& access = *request.access;
  const Duration way_back = route(request.target, request.origin).latency;
  request.bytes = access.local.size();
  if (access.kind == RemoteAccess::Kind::write) {
    move_data(request.remote, request.local, request.bytes);
    overwrite(request.remote, request.bytes, request.target, request);
    return schedule(now_ + way_back, &NetworkEngine::complete_access, request);
  }
  move_data(request.local, request.remote, request.bytes);
  if (access.kind == RemoteAccess::Kind::atomic) {
    const auto [operand, expected] = access.atomic;
    const WordAt word = request.remote.word();
    const std::uint64_t previous = word.get();
    if (!expected || previous == *expected) word.set(expected ? operand : previous + operand);
    if (word.get() != previous) overwrite(request.remote, request.bytes, request.target, request);
  }
  schedule(pass_card(request, request.target, Direction::out, now_) + way_back,
           &NetworkEngine::receive_response, request);
}

void NetworkEngine::receive_response(WorkRequest& request) {
  schedule(pass_card(request, request.origin, Direction::in, now_) + time_on_wire(request),
           &NetworkEngine::complete_access, request);
}

void NetworkEngine::complete_access(WorkRequest& request) {
  if (request.access->kind != RemoteAccess::Kind::write) {
    overwrite(request.local, request.bytes, request.origin, request);
  }
  increment(nodes_[node_of(request.origin)], request.access->counter, request, now_);
  retire(request);
}

// The card writes to memory, so the data is in no cache afterwards.
void NetworkEngine::overwrite(const MemoryRef& ref, std::size_t bytes, int owner,
                              const WorkRequest& cause) {
  if (ref.allocation == nullptr) return;
  Node& node = nodes_[node_of(owner)];
  const Range lines = ref.range(bytes).in_whole_lines();
  if (ref.is_shared()) {
    for (std::size_t offset = lines.begin; offset < lines.end; offset += line_bytes) {
      invalidate_line(node, ref.allocation->directory->find(offset), cause, now_);
    }
    if (fits_one_line(ref.offset, bytes) && ref.line() != nullptr) return;
  }
  CopyCost paid_by_the_card;
  node.range_model.stream(lines, placement_[owner], paid_by_the_card);
}

}  // namespace shmsim::sim
