#include "shmsim/sim/memory/load_store_unit.hpp"

#include "shmsim/sim/memory/poller.hpp"

namespace shmsim::sim {
namespace {

/// Calls `visit(word_ref, bytes)` for each line's part of [begin, end).
template <class Visit>
void for_each_line(const MemoryRef& ref, std::size_t begin, std::size_t end, Visit visit) {
  while (begin < end) {
    const std::size_t stop = std::min(end, round_up(begin + 1, line_bytes));
    visit(LineRef{ref.allocation->address + begin, ref.allocation->directory->find(begin)},
          stop - begin);
    begin = stop;
  }
}

}  // namespace

LoadStoreUnit::LoadStoreUnit(Node& node, RankClock& clock)
    : node_(node),
      memory_(node.memory),
      clock_(clock),
      here_(node.placement[clock.rank()]),
      stores_(picoseconds(node.parameters.store_buffer_cycles * node.cycle_ps(here_))),
      hit_(nanoseconds(node.parameters.hit_ns)),
      atomic_(nanoseconds(node.parameters.atomic_ns)),
      issue_(nanoseconds(node.parameters.line_issue_ns)) {}

[[gnu::noinline]] Line& LoadStoreUnit::track(LineRef at) {
  const MemoryRef ref = memory_.find(AddressSpace::pointer_to({at.address}), 1);
  pay_faults(node_.range_model.fault_in(ref.range(1), here_));
  return ref.allocation->directory->track(ref.offset, here_);
}

inline Line& LoadStoreUnit::hold(LineRef at) {
  Line* followed = memory_.line_at(at);
  held_ = followed != nullptr ? followed : &track(at);
  held_number_ = at.address / line_bytes;
  held_turn_ = clock_.turn();
  return *held_;
}

inline void LoadStoreUnit::shorten_if_prefetched(Line& line, LineTransfer& miss,
                                                 const ReadMiss& trigger) {
  if (trigger.has_prefetched(line, held_number_, clock_.now())) {
    miss.done = miss.start + scaled(miss.done - miss.start, node_.parameters.line_ahead_share);
    line.arrives(here_.thread, miss.done);
  }
  last_read_miss_ = {held_number_, miss.start, miss.done};
}

inline LineTransfer LoadStoreUnit::request(LineRef at, std::size_t bytes, Instant issued,
                                           const ReadMiss& trigger) {
  Line& line = hold(at);
  issued = std::max(issued, clock_.now());
  LineTransfer transfer = node_.coherence.read(line, here_.thread, issued);
  if (transfer.missed) shorten_if_prefetched(line, transfer, trigger);
  // Waiting behind the core's own earlier requests does not count as queueing.
  transfer.start -= issued - clock_.now();
  report(at, bytes, /*writing=*/false, transfer);
  return transfer;
}

[[gnu::flatten]] void LoadStoreUnit::load(LineRef at, std::size_t bytes) {
  begin_turn(memory_.line_at(at));
  await(request(at, bytes, clock_.now(), last_read_miss_));
}

// A line that follows one which this rank wrote and another read is taken for part of a ring. After
// a lap, that reader would hold it.
[[gnu::noinline]] void LoadStoreUnit::use_new_line(LineRef at) {
  held_->used = true;
  LineRef before{at.address - line_bytes};
  const Line* previous =
      node_.options.warm_rings && held_->index > 0 ? memory_.line_at(before) : nullptr;
  if (previous != nullptr && previous->writer == here_.thread &&
      previous->last_reader != Line::nobody) {
    held_->add_sharer(previous->last_reader);
  } else {
    ++new_lines_;
  }
}

inline LineTransfer LoadStoreUnit::own(LineRef at, std::size_t bytes, Instant earlier) {
  Line& line = hold(at);
  if (!line.used) use_new_line(at);
  const LineTransfer transfer = node_.coherence.own(line, here_.thread, clock_.now(), earlier);
  report(at, bytes, /*writing=*/true, transfer);
  if (line.watches != nullptr) Poller::notify(line);
  return transfer;
}

[[gnu::flatten]] void LoadStoreUnit::store(LineRef at, std::size_t bytes) {
  const Line* line = memory_.line_at(at);
  if (!clock_.has_turn() || !may_write(line) || !extends_turn(1)) begin_turn(line);
  post(own(at, bytes, stores_.drained_at()));
}

LineTransfer LoadStoreUnit::request_lines(const MemoryRef& ref, std::size_t begin,
                                          std::size_t end) {
  const ReadMiss trigger = last_read_miss_;
  Instant issued = clock_.now();
  LineTransfer last{issued, issued};
  for_each_line(ref, begin, end, [&](LineRef part, std::size_t bytes) {
    const LineTransfer transfer = request(part, bytes, issued, trigger);
    if (transfer.done > last.done) last = transfer;
    if (transfer.missed) issued += issue_;
  });
  forget_line();
  return last;
}

void LoadStoreUnit::post_lines(const MemoryRef& ref, std::size_t begin, std::size_t end) {
  for_each_line(ref, begin, end, [&](LineRef part, std::size_t bytes) {
    post(own(part, bytes, stores_.drained_at()));
  });
}

std::byte* LoadStoreUnit::read_modify_write(LineRef word) {
  drain();
  // The core keeps the line long enough for one more atomic, such as a retry.
  if (!holds(word) || !may_write(held_) || !extends_turn(accesses_in_turn / 2)) {
    begin_turn(memory_.line_at(word));
  }
  await(own(word, sizeof(Word), Instant{}));
  clock_.spend(Activity::software, atomic_);
  return word.in(*held_);
}

void LoadStoreUnit::fence() {
  drain();
  clock_.work_alone(Activity::software, atomic_);
}

void LoadStoreUnit::prefetch(const MemoryRef& ref) {
  begin_turn(ref.line());
  const bool missed = request_lines(ref, ref.offset, ref.offset + 1).missed;
  clock_.spend(Activity::software, missed ? issue_ : hit_);
}

[[gnu::noinline]] void LoadStoreUnit::notify_observer(LineRef at, std::size_t bytes, bool writing,
                                                      const LineTransfer& transfer) const {
  const MemoryRef ref = memory_.find(AddressSpace::pointer_to({at.address}), bytes);
  if (writing && transfer.missed) {
    node_.last_store_misses[held_] = {clock_.rank(), clock_.now(), transfer.start};
  }
  clock_.observer()->accessed({clock_.rank(), clock_.now(), ref.allocation->label, ref.address(),
                               ref.offset, bytes, writing, transfer.missed,
                               transfer.start - clock_.now(), transfer.done});
}

}  // namespace shmsim::sim
