#include "shmsim/sim/memory/poller.hpp"

#include <numbers>

#include <fmt/core.h>

namespace shmsim::sim {
namespace {

const Word* word_of(const Watch& watch) {
  return word_at(AddressSpace::pointer_to({watch.word.address}));
}

void link_to(Line& line, Watch& watch) {
  watch.is_linked = true;
  watch.next = std::exchange(line.watches, &watch);
}

auto position_among(auto& watches, int key) {
  return std::ranges::lower_bound(watches, key, {}, &Watch::key);
}

}  // namespace

[[gnu::flatten]] void Poller::watch(int key, const Word* word, std::uint64_t idle) {
  forget(key);
  register_newest();
  newest_ = &(watches_[key] = {this, key, false, AddressSpace::word_ref(word), idle});
  ++watched_;
  prefetch_on_host(memory_.line_at(newest_->word));
}

// This does not need the rank's turn. A store that is earlier in simulated time, but is simulated
// later, still puts the watch in `stale_`.
void Poller::register_newest() {
  if (newest_ == nullptr) return;
  Watch& watch = *std::exchange(newest_, nullptr);
  Line* line = memory_.line_at(watch.word);
  if (line != nullptr && lines_.has_copy(*line) &&
      WordAt(watch.word.in(*line)).get() == watch.idle) {
    link_to(*line, watch);
  } else {
    mark_stale(watch);
  }
}

void Poller::mark_stale(Watch& watch) {
  watch.is_linked = false;
  stale_.push_back(&watch);
  for (auto at = stale_.end() - 1; at != stale_.begin() && at[-1]->key > watch.key; --at) {
    std::iter_swap(at - 1, at);
  }
}

void Poller::unlink(Watch& watch) {
  if (&watch == newest_) {
    newest_ = nullptr;
  } else if (watch.is_linked) {
    Watch** link = &watch.word.line->watches;
    while (*link != &watch) link = &(*link)->next;
    *link = watch.next;
  } else if (stale_.back() == &watch) {
    stale_.pop_back();
  } else {
    stale_.erase(position_among(stale_, watch.key));
  }
  watch.word = {};
  --watched_;
}

[[gnu::noinline]] void Poller::forget_all() {
  for (int key = 0; watched_ > 0; ++key) forget(key);
}

[[gnu::flatten, gnu::noinline]] void Poller::notify(Line& line) {
  for (Watch* watch = std::exchange(line.watches, nullptr); watch != nullptr; watch = watch->next) {
    Poller& poller = *watch->poller;
    poller.mark_stale(*watch);
    if (poller.asleep_ && poller.clock_.wake_by(line.taken_at)) poller.will_wake_for(line);
  }
}

// Returns when the rank's copy of the line is invalidated. The spinning rank sees the old value
// until the store that takes the line completes.
Instant Poller::lost_at(Watch& watch) const {
  const Line* line = memory_.line_at(watch.word);
  return line == nullptr || lines_.has_copy(*line) ? Instant{} : line->taken_at;
}

void Poller::will_wake_for(const Line& line) {
  if (clock_.observer() != nullptr) clock_.will_wake_for(node_.last_store_misses[&line]);
}

void Poller::sleep() {
  Instant due = clock_.never();
  for (Watch* watch : stale_) {
    const Instant lost = lost_at(*watch);
    if (lost <= clock_.now()) return clock_.take_turn();
    if (lost >= due) continue;
    due = lost;
    will_wake_for(*watch->word.line);
  }
  asleep_ = true;
  const Instant woken = clock_.sleep_until(due);
  asleep_ = false;
  clock_.idle_until(woken);
}

// A store arrives at any point of the spin loop. Without that scatter, ranks would stay in a
// lockstep that real ones leave. Steps of the golden ratio spread the points evenly.
double Poller::next_phase() {
  phase_ += std::numbers::phi - 1;
  if (phase_ >= 1) phase_ -= 1;
  return phase_;
}

bool Poller::scan(bool slept, Change& found) {
  // Other ranks may add to `stale_` during a read, so search it again for each next watch.
  for (int passed = 0; passed < keys_ && !stale_.empty();) {
    const int from = cursor_ + passed - (cursor_ + passed < keys_ ? 0 : keys_);
    const auto next = position_among(stale_, from);
    Watch& watch = next != stale_.end() ? **next : *stale_.front();
    passed += watch.key - from + (watch.key < from ? keys_ : 0) + 1;
    if (passed > keys_ || lost_at(watch) > clock_.now()) continue;

    const std::uint64_t value = WordAt(lines_.read(watch.word, sizeof(Word))).get();
    clock_.spend(Activity::software, lines_.hit());
    if (value == watch.idle) {
      stale_.erase(position_among(stale_, watch.key));
      link_to(*memory_.line_at(watch.word), watch);
      continue;
    }
    // If a word changes while the rank spins, the scan is on average half a pass away from it.
    const double pass = slept ? 0.5 : (passed - 1.0) / keys_;
    const MachineParameters& machine = node_.parameters;
    clock_.spend(Activity::software, nanoseconds(pass * (watched_ - 1) * machine.poll_ns +
                                                 (slept ? 2 * machine.wake_ns * next_phase() : 0)));
    cursor_ = watch.key + 1 < keys_ ? watch.key + 1 : 0;
    hooks_.report(MemoryOperation::Kind::load, acquire, word_of(watch));
    found = {watch.key, value};
    return true;
  }
  return false;
}

std::optional<Change> Poller::poll() {
  hooks_.report(MemoryOperation::Kind::poll, relaxed);
  register_newest();
  clock_.take_turn();
  if (Change change{}; scan(/*slept=*/false, change)) return change;
  clock_.spend(Activity::software, lines_.hit() + nanoseconds(watched_ * node_.parameters.poll_ns));
  return std::nullopt;
}

[[gnu::flatten]] Change Poller::wait() {
  hooks_.report(MemoryOperation::Kind::poll, relaxed);
  register_newest();
  try {
    while (true) {
      const Instant before = clock_.now();
      sleep();
      if (Change change{}; scan(clock_.now() > before, change)) return change;
    }
  } catch (Deadlocked& stalled) {
    stalled.waiting_for = describe();
    forget_all();  // The words may be freed before this poller is.
    throw;
  }
}

std::uint64_t Poller::wait_once(const Word* word, std::uint64_t idle) {
  watch(0, word, idle);
  const Change change = wait();
  forget(0);
  return change.value;
}

[[gnu::cold, gnu::noinline]] std::string Poller::describe() {
  if (watched_ == 0) return "nothing that can happen";
  // Describe the last watched key, since queues use their last keys for the words that are specific
  // to a wait.
  int key = keys_ - 1;
  while (!is_watched(key)) --key;
  const Watch& watch = watches_[key];
  const MemoryRef ref = memory_.find(word_of(watch), sizeof(Word));
  return fmt::format("the word at offset {} of {} to change from {}{}", ref.offset,
                     ref.allocation->label, watch.idle,
                     watched_ > 1 ? fmt::format(" ({} words watched)", watched_) : "");
}

}  // namespace shmsim::sim
