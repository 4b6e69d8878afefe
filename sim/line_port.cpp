#include "shmsim/sim/line_port.hpp"

#include "shmsim/sim/poller.hpp"

namespace shmsim::sim {
namespace {

std::uintptr_t line_number(const Place& place, std::size_t offset) {
  return (place.allocation->address + offset) / line_bytes;
}

std::size_t end_of_line(std::size_t offset) {
  return round_up(offset + 1, line_bytes);
}

}  // namespace

LinePort::LinePort(Node& node, Timeline& timeline)
    : node_(node),
      timeline_(timeline),
      here_(node.placement[timeline.rank()]),
      stores_(node.parameters),
      hit_(nanoseconds(node.parameters.hit_ns)),
      atomic_(nanoseconds(node.parameters.atomic_ns)),
      service_(nanoseconds(node.parameters.line_service_ns)) {}

void LinePort::take_turn_for(const Place& place, std::size_t bytes, bool writing) {
  const bool same_line = timeline_.has_turn() &&
                         line_number(place, place.offset) == last_line_number_ &&
                         line_number(place, place.offset + bytes - 1) == last_line_number_ &&
                         last_line_turn_ == timeline_.turns();
  if (same_line && (!writing || last_line_->owned_by(here_.thread)) &&
      ++repeats_ < accesses_in_turn) {
    return;
  }
  repeats_ = 0;
  timeline_.take_turn();
}

Line& LinePort::line_at(const Place& place, std::size_t offset, Bill& bill) {
  last_line_ = &place.allocation->directory->line_at(offset, here_, bill);
  last_line_number_ = line_number(place, offset);
  last_line_turn_ = timeline_.turns();
  return *last_line_;
}

LineTransfer LinePort::request(const Place& place, std::size_t begin, std::size_t end, Bill& bill) {
  Instant issued = timeline_.now();
  LineTransfer last{issued, issued};
  for (std::size_t offset = begin; offset < end; offset = end_of_line(offset)) {
    const LineTransfer transfer =
        node_.coherence.read(line_at(place, offset, bill), here_.thread, issued);
    report(place, offset, std::min(end, end_of_line(offset)) - offset, false, transfer);
    if (transfer.done > last.done) last = transfer;
    if (transfer.missed) issued += service_;
  }
  return last;
}

void LinePort::await(const LineTransfer& transfer) {
  timeline_.spend_until(Activity::queueing, transfer.start);
  timeline_.spend_until(Activity::line, transfer.done);
}

LineTransfer LinePort::own(const Place& place, std::size_t offset, std::size_t bytes, Bill& bill) {
  Line& line = line_at(place, offset, bill);
  const LineTransfer transfer = node_.coherence.own(line, here_.thread, timeline_.now(), stores_);
  report(place, offset, bytes, true, transfer);
  if (line.watches != nullptr) {
    Poller::notify(line, transfer.done, {timeline_.rank(), timeline_.now(), transfer.start});
  }
  return transfer;
}

void LinePort::post(const Place& place, std::size_t begin, std::size_t end, Bill& bill) {
  for (std::size_t offset = begin; offset < end; offset = end_of_line(offset)) {
    const LineTransfer transfer =
        own(place, offset, std::min(end, end_of_line(offset)) - offset, bill);
    if (transfer.missed) post_miss(transfer.done);
  }
}

void LinePort::load(const Place& word) {
  take_turn_for(word, sizeof(Word), /*writing=*/false);
  Bill bill;
  await(request(word, word.offset, word.offset + sizeof(Word), bill));
  finish(hit_, bill);
}

void LinePort::store(const Place& word) {
  take_turn_for(word, sizeof(Word), /*writing=*/true);
  Bill bill;
  post(word, word.offset, word.offset + sizeof(Word), bill);
  finish(hit_, bill);
}

void LinePort::read_modify_write(const Place& word) {
  timeline_.spend_until(Activity::line, stores_.drained_at());
  repeats_ += accesses_in_turn / 2;  // The line stays for one retry.
  take_turn_for(word, sizeof(Word), /*writing=*/true);
  Bill bill;
  await(own(word, word.offset, sizeof(Word), bill));
  finish(atomic_, bill);
}

void LinePort::fence() {
  timeline_.spend_until(Activity::line, stores_.drained_at());
  timeline_.work_alone(Activity::software, atomic_);
}

void LinePort::prefetch(const Place& place) {
  take_turn_for(place, 1, /*writing=*/false);
  Bill bill;
  const bool missed = request(place, place.offset, place.offset + 1, bill).missed;
  finish(missed ? service_ : hit_, bill);
}

void LinePort::finish(Duration instruction, const Bill& bill) {
  timeline_.spend(Activity::software, instruction);
  pay_faults(bill);
}

void LinePort::pay_faults(const Bill& bill) {
  if (bill.page_faults == 0) return;
  timeline_.spend(Activity::kernel_copy, nanoseconds(static_cast<double>(bill.page_faults) *
                                                     node_.parameters.page_fault_ns));
}

Line* LinePort::cached(const Place& word) const {
  Line* line = word.allocation->directory->find(word.offset);
  if (line == nullptr) return nullptr;
  const auto place = line->place_of(here_.thread);
  return place != line->sharers.end() && place->thread == here_.thread ? line : nullptr;
}

void LinePort::report(const Place& place, std::size_t offset, std::size_t bytes, bool writing,
                      const LineTransfer& transfer) const {
  if (timeline_.observer() == nullptr) [[likely]] {
    return;
  }
  timeline_.observer()->accessed({timeline_.rank(), timeline_.now(), place.allocation->label,
                                  place.allocation->address + offset, offset, bytes, writing,
                                  transfer.missed, transfer.start - timeline_.now()});
}

}  // namespace shmsim::sim
