#include "shmsim/sim/line_port.hpp"

#include "shmsim/sim/poller.hpp"

namespace shmsim::sim {
namespace {

/// Calls `visit(place, bytes)` for each line's part of [begin, end).
template <class Visit>
void for_each_line(const Place& place, std::size_t begin, std::size_t end, Visit visit) {
  while (begin < end) {
    const std::size_t stop = std::min(end, round_up(begin + 1, line_bytes));
    visit(Place{place.allocation, begin, nullptr}, stop - begin);
    begin = stop;
  }
}

constexpr std::uintptr_t prefetched_lines = 4;

Nearness nearness(std::uintptr_t line, std::uintptr_t last) {
  if ((line ^ 1) == last) return Nearness::twin;
  return line - last <= prefetched_lines && line != last ? Nearness::ahead : Nearness::apart;
}

}  // namespace

LinePort::LinePort(Node& node, Timeline& timeline)
    : node_(node),
      timeline_(timeline),
      here_(node.placement[timeline.rank()]),
      stores_(node.parameters),
      hit_(nanoseconds(node.parameters.hit_ns)),
      atomic_(nanoseconds(node.parameters.atomic_ns)),
      issue_(nanoseconds(node.parameters.line_issue_ns)) {}

inline Line& LinePort::hold(const Place& place) {
  held_ = place.line();
  if (held_ == nullptr) [[unlikely]] {
    pay_faults(Residency::touch_pages(place.range(1), here_));
    held_ = &place.allocation->directory->enter(place.offset, here_);
  }
  held_number_ = place.address() / line_bytes;
  held_turn_ = timeline_.turn();
  return *held_;
}

// A miss makes the processor fetch its line's twin and the lines just ahead. That helps a later
// read, unless the line has been written since.
inline void LinePort::shorten_if_prefetched(Line& line, LineTransfer& miss) {
  const Nearness near = nearness(held_number_, trigger_.line);
  if (near != Nearness::apart && trigger_.transfer.done <= timeline_.now() &&
      line.taken_at <= trigger_.transfer.start) {
    const Parameters& machine = node_.parameters;
    miss.done = miss.start + scaled(miss.done - miss.start, near == Nearness::twin
                                                                ? machine.line_pair_share
                                                                : machine.line_ahead_share);
    line.arrives(here_.thread, miss.done);
  }
  last_read_miss_ = {held_number_, miss};
}

inline LineTransfer LinePort::request(const Place& place, std::size_t bytes, Instant issued) {
  Line& line = hold(place);
  issued = std::max(issued, timeline_.now());
  LineTransfer transfer = node_.coherence.read(line, here_.thread, issued);
  if (transfer.missed) shorten_if_prefetched(line, transfer);
  transfer.start -= issued - timeline_.now();  // To follow one's own requests is not to queue.
  report(place, bytes, /*writing=*/false, transfer);
  return transfer;
}

void LinePort::load(const Place& place, std::size_t bytes) {
  begin_turn(place);
  trigger_ = last_read_miss_;
  await(request(place, bytes, timeline_.now()));
}

inline LineTransfer LinePort::own(const Place& place, std::size_t bytes,
                                  const StoreBuffer& earlier) {
  Line& line = hold(place);
  if (!std::exchange(line.used, true)) ++new_lines_;
  const LineTransfer transfer =
      node_.coherence.own(line, here_.thread, timeline_.now(), earlier,
                          nearness(held_number_, last_store_miss_number_));
  if (transfer.missed) last_store_miss_number_ = held_number_;
  report(place, bytes, /*writing=*/true, transfer);
  if (line.watches != nullptr) Poller::notify(line);
  return transfer;
}

void LinePort::store(const Place& place, std::size_t bytes) {
  if (!timeline_.has_turn() || !may_write(place.line()) || !goes_on(1)) begin_turn(place);
  post(own(place, bytes, stores_));
}

LineTransfer LinePort::request_lines(const Place& place, std::size_t begin, std::size_t end) {
  trigger_ = last_read_miss_;
  Instant issued = timeline_.now();
  LineTransfer last{issued, issued};
  for_each_line(place, begin, end, [&](const Place& part, std::size_t bytes) {
    const LineTransfer transfer = request(part, bytes, issued);
    if (transfer.done > last.done) last = transfer;
    if (transfer.missed) issued += issue_;
  });
  held_number_ = 0;  // It has not arrived yet.
  return last;
}

void LinePort::post_lines(const Place& place, std::size_t begin, std::size_t end) {
  for_each_line(place, begin, end,
                [&](const Place& part, std::size_t bytes) { post(own(part, bytes, stores_)); });
}

// A core asks for a store's line before the store's turn comes, so part of the wait is over.
void LinePort::drain() {
  const Duration left = stores_.drained_at() - timeline_.now();
  if (left > Duration{})
    timeline_.spend(Activity::line, scaled(left, node_.parameters.store_drain_share));
}

void LinePort::read_modify_write(const Place& word) {
  drain();
  // The line stays for one retry.
  if (!holds(word) || !may_write(held_) || !goes_on(accesses_in_turn / 2)) begin_turn(word);
  await(own(word, sizeof(Word), StoreBuffer(node_.parameters)));
  timeline_.spend(Activity::software, atomic_);
}

void LinePort::fence() {
  drain();
  timeline_.work_alone(Activity::software, atomic_);
}

void LinePort::prefetch(const Place& place) {
  begin_turn(place);
  const bool missed = request_lines(place, place.offset, place.offset + 1).missed;
  timeline_.spend(Activity::software, missed ? issue_ : hit_);
}

void LinePort::pay_faults(std::size_t pages) {
  timeline_.spend(Activity::kernel_copy,
                  nanoseconds(static_cast<double>(pages) * node_.parameters.page_fault_ns));
}

void LinePort::tell_observer(const Place& place, std::size_t bytes, bool writing,
                             const LineTransfer& transfer) const {
  if (writing && transfer.missed) {
    node_.last_takers[held_] = {timeline_.rank(), timeline_.now(), transfer.start};
  }
  timeline_.observer()->accessed({timeline_.rank(), timeline_.now(), place.allocation->label,
                                  place.address(), place.offset, bytes, writing, transfer.missed,
                                  transfer.start - timeline_.now(), transfer.done});
}

}  // namespace shmsim::sim
