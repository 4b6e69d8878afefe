#include "shmsim/sim/memory/poller.hpp"

#include <fmt/core.h>

namespace shmsim::sim {
namespace {

const Word* word_of(const Watch& watch) {
  return word_at(AddressSpace::pointer_to({watch.word.address}));
}

void rest_on(Line& line, Watch& watch) {
  watch.rests = true;
  watch.next = std::exchange(line.watches, &watch);
}

auto place_among(auto& watches, int key) {
  return std::ranges::lower_bound(watches, key, {}, &Watch::key);
}

}  // namespace

[[gnu::flatten]] void Poller::watch(int key, const Word* word, std::uint64_t idle) {
  forget(key);
  settle_newest();
  newest_ = &(watches_[key] = {this, key, false, AddressSpace::bookmark(word), idle});
  ++watched_;
  prefetch_on_host(memory_.line_at(newest_->word));
}

// This does not need the rank's turn. A store that is earlier in simulated time, but is simulated
// later, still puts the watch in `suspects_`.
void Poller::settle_newest() {
  if (newest_ == nullptr) return;
  Watch& watch = *std::exchange(newest_, nullptr);
  Line* line = memory_.line_at(watch.word);
  if (line != nullptr && lines_.has_copy(*line) &&
      WordAt(watch.word.in(*line)).get() == watch.idle) {
    rest_on(*line, watch);
  } else {
    suspect(watch);
  }
}

void Poller::suspect(Watch& watch) {
  watch.rests = false;
  suspects_.push_back(&watch);
  for (auto at = suspects_.end() - 1; at != suspects_.begin() && at[-1]->key > watch.key; --at) {
    std::iter_swap(at - 1, at);
  }
}

void Poller::unlink(Watch& watch) {
  if (&watch == newest_) {
    newest_ = nullptr;
  } else if (watch.rests) {
    Watch** link = &watch.word.line->watches;
    while (*link != &watch) link = &(*link)->next;
    *link = watch.next;
  } else if (suspects_.back() == &watch) {
    suspects_.pop_back();
  } else {
    suspects_.erase(place_among(suspects_, watch.key));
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
    poller.suspect(*watch);
    if (poller.asleep_ && poller.timeline_.wake_by(line.taken_at)) poller.will_wake_for(line);
  }
}

// Returns when the rank's copy of the line is invalidated. The spinning rank sees the old value
// until the store that takes the line completes.
Instant Poller::lost_at(Watch& watch) const {
  const Line* line = memory_.line_at(watch.word);
  return line == nullptr || lines_.has_copy(*line) ? Instant{} : line->taken_at;
}

void Poller::will_wake_for(const Line& line) {
  if (timeline_.observer() != nullptr) timeline_.will_wake_for(node_.last_takers[&line]);
}

void Poller::sleep() {
  Instant due = timeline_.never();
  for (Watch* watch : suspects_) {
    const Instant lost = lost_at(*watch);
    if (lost <= timeline_.now()) return timeline_.take_turn();
    if (lost >= due) continue;
    due = lost;
    will_wake_for(*watch->word.line);
  }
  asleep_ = true;
  const Instant woken = timeline_.sleep_until(due);
  asleep_ = false;
  timeline_.spend_until(Activity::idle, woken);
}

bool Poller::scan(bool slept, Change& found) {
  // Other ranks may add to `suspects_` during a read, so search it again for each next watch.
  for (int passed = 0; passed < keys_ && !suspects_.empty();) {
    const int from = cursor_ + passed - (cursor_ + passed < keys_ ? 0 : keys_);
    const auto next = place_among(suspects_, from);
    Watch& watch = next != suspects_.end() ? **next : *suspects_.front();
    passed += watch.key - from + (watch.key < from ? keys_ : 0) + 1;
    if (passed > keys_ || lost_at(watch) > timeline_.now()) continue;

    const std::uint64_t value = WordAt(lines_.read(watch.word, sizeof(Word))).get();
    timeline_.spend(Activity::software, lines_.hit());
    if (value == watch.idle) {
      suspects_.erase(place_among(suspects_, watch.key));
      rest_on(*memory_.line_at(watch.word), watch);
      continue;
    }
    // If a word changes while the rank spins, the scan is on average half a pass away from it.
    const double pass = slept ? 0.5 : (passed - 1.0) / keys_;
    const Parameters& machine = node_.parameters;
    timeline_.spend(Activity::software, nanoseconds(pass * (watched_ - 1) * machine.poll_ns +
                                                    (slept ? machine.wake_ns : 0)));
    cursor_ = watch.key + 1 < keys_ ? watch.key + 1 : 0;
    herald_.report(Operation::Kind::load, acquire, word_of(watch));
    found = {watch.key, value};
    return true;
  }
  return false;
}

std::optional<Change> Poller::poll() {
  herald_.report(Operation::Kind::poll, relaxed);
  settle_newest();
  timeline_.take_turn();
  if (Change change{}; scan(/*slept=*/false, change)) return change;
  timeline_.spend(Activity::software,
                  lines_.hit() + nanoseconds(watched_ * node_.parameters.poll_ns));
  return std::nullopt;
}

[[gnu::flatten]] Change Poller::wait() {
  herald_.report(Operation::Kind::poll, relaxed);
  settle_newest();
  try {
    while (true) {
      const Instant before = timeline_.now();
      sleep();
      if (Change change{}; scan(timeline_.now() > before, change)) return change;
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
  const Place place = memory_.find(word_of(watch), sizeof(Word));
  return fmt::format("the word at offset {} of {} to change from {}{}", place.offset,
                     place.allocation->label, watch.idle,
                     watched_ > 1 ? fmt::format(" ({} words watched)", watched_) : "");
}

}  // namespace shmsim::sim
