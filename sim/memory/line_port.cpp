#include "shmsim/sim/memory/line_port.hpp"

#include "shmsim/sim/memory/poller.hpp"

namespace shmsim::sim {
namespace {

/// Calls `visit(bookmark, bytes)` for each line's part of [begin, end).
template <class Visit>
void for_each_line(const Place& place, std::size_t begin, std::size_t end, Visit visit) {
  while (begin < end) {
    const std::size_t stop = std::min(end, round_up(begin + 1, line_bytes));
    visit(Bookmark{place.allocation->address + begin, place.allocation->directory->find(begin)},
          stop - begin);
    begin = stop;
  }
}

}  // namespace

LinePort::LinePort(Node& node, Timeline& timeline)
    : node_(node),
      memory_(node.memory),
      timeline_(timeline),
      here_(node.placement[timeline.rank()]),
      stores_(node.parameters),
      hit_(nanoseconds(node.parameters.hit_ns)),
      atomic_(nanoseconds(node.parameters.atomic_ns)),
      issue_(nanoseconds(node.parameters.line_issue_ns)) {}

[[gnu::noinline]] Line& LinePort::enter(Bookmark at) {
  const Place place = memory_.find(AddressSpace::pointer_to({at.address}), 1);
  pay_faults(Residency::touch_pages(place.range(1), here_));
  return place.allocation->directory->enter(place.offset, here_);
}

inline Line& LinePort::hold(Bookmark at) {
  Line* followed = memory_.line_at(at);
  held_ = followed != nullptr ? followed : &enter(at);
  held_number_ = at.address / line_bytes;
  held_turn_ = timeline_.turn();
  return *held_;
}

inline void LinePort::shorten_if_prefetched(Line& line, LineTransfer& miss,
                                            const ReadMiss& trigger) {
  const Nearness near = nearness(held_number_, trigger.number);
  if (trigger.has_brought(line, near, timeline_.now())) {
    miss.done = end_if_prefetched(miss, near, node_.parameters);
    line.arrives(here_.thread, miss.done);
  }
  last_read_miss_ = {held_number_, miss.start, miss.done};
}

inline LineTransfer LinePort::request(Bookmark at, std::size_t bytes, Instant issued,
                                      const ReadMiss& trigger) {
  Line& line = hold(at);
  issued = std::max(issued, timeline_.now());
  LineTransfer transfer = node_.coherence.read(line, here_.thread, issued);
  if (transfer.missed) shorten_if_prefetched(line, transfer, trigger);
  // Waiting behind the core's own earlier requests does not count as queueing.
  transfer.start -= issued - timeline_.now();
  report(at, bytes, /*writing=*/false, transfer);
  return transfer;
}

[[gnu::flatten]] void LinePort::load(Bookmark at, std::size_t bytes) {
  begin_turn(memory_.line_at(at));
  await(request(at, bytes, timeline_.now(), last_read_miss_));
}

inline LineTransfer LinePort::own(Bookmark at, std::size_t bytes, const StoreBuffer& earlier) {
  Line& line = hold(at);
  if (!std::exchange(line.used, true)) ++new_lines_;
  const LineTransfer transfer =
      node_.coherence.own(line, here_.thread, timeline_.now(), earlier,
                          nearness(held_number_, last_store_miss_number_));
  if (transfer.missed) last_store_miss_number_ = held_number_;
  report(at, bytes, /*writing=*/true, transfer);
  if (line.watches != nullptr) Poller::notify(line);
  return transfer;
}

[[gnu::flatten]] void LinePort::store(Bookmark at, std::size_t bytes) {
  const Line* line = memory_.line_at(at);
  if (!timeline_.has_turn() || !may_write(line) || !goes_on(1)) begin_turn(line);
  post(own(at, bytes, stores_));
}

LineTransfer LinePort::request_lines(const Place& place, std::size_t begin, std::size_t end) {
  const ReadMiss trigger = last_read_miss_;
  Instant issued = timeline_.now();
  LineTransfer last{issued, issued};
  for_each_line(place, begin, end, [&](Bookmark part, std::size_t bytes) {
    const LineTransfer transfer = request(part, bytes, issued, trigger);
    if (transfer.done > last.done) last = transfer;
    if (transfer.missed) issued += issue_;
  });
  let_go();
  return last;
}

void LinePort::post_lines(const Place& place, std::size_t begin, std::size_t end) {
  for_each_line(place, begin, end,
                [&](Bookmark part, std::size_t bytes) { post(own(part, bytes, stores_)); });
}

void LinePort::drain() {
  const Instant now = timeline_.now();
  if (stores_.drained_at() > now) timeline_.spend(Activity::line, stores_.time_to_drain(now));
}

std::byte* LinePort::read_modify_write(Bookmark word) {
  drain();
  // The core keeps the line long enough for one more atomic, such as a retry.
  if (!holds(word) || !may_write(held_) || !goes_on(accesses_in_turn / 2)) {
    begin_turn(memory_.line_at(word));
  }
  await(own(word, sizeof(Word), StoreBuffer(node_.parameters)));
  timeline_.spend(Activity::software, atomic_);
  return word.in(*held_);
}

void LinePort::fence() {
  drain();
  timeline_.work_alone(Activity::software, atomic_);
}

void LinePort::prefetch(const Place& place) {
  begin_turn(place.line());
  const bool missed = request_lines(place, place.offset, place.offset + 1).missed;
  timeline_.spend(Activity::software, missed ? issue_ : hit_);
}

void LinePort::pay_faults(std::size_t pages) {
  timeline_.spend(Activity::kernel_copy,
                  nanoseconds(static_cast<double>(pages) * node_.parameters.page_fault_ns));
}

[[gnu::noinline]] void LinePort::tell_observer(Bookmark at, std::size_t bytes, bool writing,
                                               const LineTransfer& transfer) const {
  const Place place = memory_.find(AddressSpace::pointer_to({at.address}), bytes);
  if (writing && transfer.missed) {
    node_.last_takers[held_] = {timeline_.rank(), timeline_.now(), transfer.start};
  }
  timeline_.observer()->accessed({timeline_.rank(), timeline_.now(), place.allocation->label,
                                  place.address(), place.offset, bytes, writing, transfer.missed,
                                  transfer.start - timeline_.now(), transfer.done});
}

}  // namespace shmsim::sim
