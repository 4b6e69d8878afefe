#include "shmsim/sim/poller.hpp"

#include <fmt/core.h>

#include "shmsim/sim/operations.hpp"
#include "shmsim/sim/transport.hpp"

namespace shmsim::sim {
namespace {

void rest_on(Line& line, Watch& watch) {
  watch.line = &line;
  watch.next = std::exchange(line.watches, &watch);
}

auto place_among(std::vector<Watch*>& watches, int key) {
  return std::ranges::lower_bound(watches, key, {}, &Watch::key);
}

}  // namespace

Poller::Poller(Transport& transport, int keys)
    : node_(transport.node_),
      timeline_(transport.timeline_),
      lines_(transport.lines_),
      keys_(keys),
      watches_(keys) {}

void Poller::watch(int key, const Word* word, std::uint64_t idle) {
  forget(key);
  settle_newest();
  newest_ = &(watches_[key] = {this, key, node_.memory.find_word(word), idle});
  ++watched_;
  __builtin_prefetch(newest_->word.line());
  __builtin_prefetch(newest_->word.data);
}

// Needs no turn: a store that comes before it in time but after it in the simulation leaves the
// word a suspect all the same.
void Poller::settle_newest() {
  if (newest_ == nullptr) return;
  Watch& watch = *std::exchange(newest_, nullptr);
  Line* line = watch.word.line();
  if (line != nullptr && lines_.has_copy(*line) && watch.word.value() == watch.idle) {
    rest_on(*line, watch);
  } else {
    suspect(watch);
  }
}

void Poller::suspect(Watch& watch) {
  watch.line = nullptr;
  if (suspects_.empty()) return suspects_.push_back(&watch);
  suspects_.insert(place_among(suspects_, watch.key), &watch);
}

void Poller::unlink(Watch& watch) {
  if (&watch == newest_) {
    newest_ = nullptr;
  } else if (watch.line != nullptr) {
    Watch** link = &watch.line->watches;
    while (*link != &watch) link = &(*link)->next;
    *link = watch.next;
  } else if (suspects_.back() == &watch) {
    suspects_.pop_back();
  } else {
    suspects_.erase(place_among(suspects_, watch.key));
  }
  watch.word.allocation = nullptr;
  --watched_;
}

void Poller::forget_all() {
  for (int key = 0; watched_ > 0; ++key) forget(key);
}

void Poller::notify(Line& line) {
  for (Watch* watch = std::exchange(line.watches, nullptr); watch != nullptr; watch = watch->next) {
    Poller& poller = *watch->poller;
    poller.suspect(*watch);
    if (poller.asleep_ && poller.timeline_.wake_by(line.taken_at)) poller.will_wake_for(line);
  }
}

// Until the store that takes a line is done, the spinning rank still sees the old value.
Instant Poller::lost_at(const Watch& watch) const {
  const Line* line = watch.word.line();
  return line == nullptr || lines_.has_copy(*line) ? Instant{} : line->taken_at;
}

void Poller::will_wake_for(const Line& line) {
  if (timeline_.observer() != nullptr) timeline_.will_wake_for(node_.last_takers[&line]);
}

void Poller::sleep() {
  Instant due = timeline_.never();
  for (const Watch* watch : suspects_) {
    const Instant lost = lost_at(*watch);
    if (lost <= timeline_.now()) return timeline_.take_turn();
    if (lost >= due) continue;
    due = lost;
    will_wake_for(*watch->word.line());
  }
  asleep_ = true;
  const Instant woken = timeline_.sleep_until(due);
  asleep_ = false;
  timeline_.spend_until(Activity::idle, woken);
}

std::optional<Change> Poller::scan(bool slept) {
  // Others may add suspects during a look, so each next one is sought anew.
  for (int passed = 0; passed < keys_ && !suspects_.empty();) {
    const int from = cursor_ + passed - (cursor_ + passed < keys_ ? 0 : keys_);
    const auto next = place_among(suspects_, from);
    Watch& watch = next != suspects_.end() ? **next : *suspects_.front();
    passed += watch.key - from + (watch.key < from ? keys_ : 0) + 1;
    if (passed > keys_ || lost_at(watch) > timeline_.now()) continue;

    lines_.read(watch.word, sizeof(Word));
    timeline_.spend(Activity::software, lines_.hit());
    if (watch.word.value() == watch.idle) {
      suspects_.erase(place_among(suspects_, watch.key));
      rest_on(*watch.word.line(), watch);
      continue;
    }
    // A change that comes while the rank spins finds it, on average, half a pass away.
    const double pass = slept ? 0.5 : (passed - 1.0) / keys_;
    const Parameters& machine = node_.parameters;
    timeline_.spend(Activity::software, nanoseconds(pass * (watched_ - 1) * machine.poll_ns +
                                                    (slept ? machine.wake_ns : 0)));
    cursor_ = watch.key + 1 < keys_ ? watch.key + 1 : 0;
    const Change change{watch.key, watch.word.value()};
    report(timeline_, Operation::Kind::load, acquire, watch.word);
    return change;
  }
  return std::nullopt;
}

std::optional<Change> Poller::poll() {
  report(timeline_, Operation::Kind::poll, relaxed);
  settle_newest();
  timeline_.take_turn();
  const std::optional<Change> change = scan(/*slept=*/false);
  if (!change) {
    timeline_.spend(Activity::software,
                    lines_.hit() + nanoseconds(watched_ * node_.parameters.poll_ns));
  }
  return change;
}

Change Poller::wait() {
  report(timeline_, Operation::Kind::poll, relaxed);
  settle_newest();
  try {
    while (true) {
      const Instant before = timeline_.now();
      sleep();
      if (const auto change = scan(timeline_.now() > before)) return *change;
    }
  } catch (Stalled& stalled) {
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

std::string Poller::describe() {
  if (watched_ == 0) return "nothing that can happen";
  // Queues give their last keys to what is particular about a wait.
  int key = keys_ - 1;
  while (!is_watched(key)) --key;
  const Watch& watch = watches_[key];
  return fmt::format("the word at offset {} of {} to change from {}{}", watch.word.offset,
                     watch.word.allocation->label, watch.idle,
                     watched_ > 1 ? fmt::format(" ({} words watched)", watched_) : "");
}

}  // namespace shmsim::sim
