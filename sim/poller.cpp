#include "shmsim/sim/poller.hpp"

#include <fmt/core.h>

#include "shmsim/sim/transport.hpp"

namespace shmsim::sim {
namespace {

constexpr std::size_t none = boost::dynamic_bitset<>::npos;

}  // namespace

Poller::Poller(Transport& transport, int keys)
    : transport_(transport), timeline_(transport.timeline_), watches_(keys), suspects_(keys) {}

Poller::~Poller() {
  forget_all();
}

bool Poller::is_watched(int key) const {
  const Watch* watch = watches_.find(key);
  return watch != nullptr && watch->word != nullptr;
}

void Poller::forget_all() {
  for (int key = 0; watched_ > 0; ++key) forget(key);
}

void Poller::watch(int key, const Word* word, std::uint64_t idle) {
  forget(key);
  const Place place = transport_.find_word(word);
  Watch& watch = watches_[key] = {this, key, word, idle};
  ++watched_;
  suspects_.set(key);
  // A look that is sure to hit and find nothing need not wait for a turn of its own.
  if (timeline_.has_turn() && Transport::value_at(place) == idle) {
    if (Line* line = transport_.lines_.cached(place)) rest_on(*line, watch);
  }
}

void Poller::rest_on(Line& line, Watch& watch) {
  watch.line = &line;
  watch.next = std::exchange(line.watches, &watch);
  suspects_.reset(watch.key);
}

void Poller::forget(int key) {
  if (!is_watched(key)) return;
  Watch& watch = watches_[key];
  if (watch.line != nullptr) {
    Watch** link = &watch.line->watches;
    while (*link != &watch) link = &(*link)->next;
    *link = watch.next;
  }
  watch.word = nullptr;
  suspects_.reset(key);
  --watched_;
}

void Poller::notify(Line& line, Instant visible, const Cause& cause) {
  for (Watch* watch = std::exchange(line.watches, nullptr); watch != nullptr; watch = watch->next) {
    Poller& poller = *watch->poller;
    watch->line = nullptr;
    watch->lost_at = cause.rank == poller.timeline_.rank() ? cause.issued : visible;
    watch->cause = cause;
    poller.suspects_.set(watch->key);
    if (poller.asleep_ && poller.timeline_.wake_by(visible)) poller.waking_cause_ = cause;
  }
}

void Poller::pay_for_looks(double count) {
  timeline_.spend(Activity::software, nanoseconds(count * transport_.node_.parameters.poll_ns));
}

std::optional<Change> Poller::scan(bool slept) {
  const std::size_t keys = suspects_.size();
  const auto next_suspect = [&](std::size_t from) {
    return from == 0 ? suspects_.find_first() : suspects_.find_next(from - 1);
  };
  for (const auto& [from, until] : {std::pair{cursor_, keys}, {0, cursor_}}) {
    for (std::size_t key = next_suspect(from); key < until; key = suspects_.find_next(key)) {
      Watch& watch = watches_[static_cast<int>(key)];
      if (watch.lost_at > timeline_.now()) continue;
      const std::uint64_t value = transport_.load(watch.word, acquire);
      if (value == watch.idle) {
        rest_on(*transport_.lines_.cached(transport_.find_word(watch.word)), watch);
        continue;
      }
      // A change that comes while the rank spins finds it, on average, half a pass away.
      const std::size_t passed = key >= cursor_ ? key - cursor_ : key + keys - cursor_;
      const double pass = slept ? 0.5 : static_cast<double>(passed) / static_cast<double>(keys);
      pay_for_looks(pass * (watched_ - 1));
      cursor_ = key + 1;
      return Change{watch.key, value};
    }
  }
  return std::nullopt;
}

void Poller::sleep() {
  Instant due = never;
  for (std::size_t key = suspects_.find_first(); key != none; key = suspects_.find_next(key)) {
    const Watch& watch = watches_[static_cast<int>(key)];
    if (watch.lost_at <= timeline_.now()) {
      timeline_.take_turn();
      return;
    }
    if (watch.lost_at >= due) continue;
    due = watch.lost_at;
    waking_cause_ = watch.cause;
  }
  asleep_ = true;
  const Instant woken = timeline_.sleep_until(due);
  asleep_ = false;
  timeline_.spend_until(Activity::idle, woken, waking_cause_);
}

std::optional<Change> Poller::poll() {
  timeline_.take_turn();
  const std::optional<Change> change = scan(/*slept=*/false);
  if (!change) {
    pay_for_looks(watched_);
    timeline_.spend(Activity::software, transport_.lines_.hit());
  }
  return change;
}

Change Poller::wait() {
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
  int key = static_cast<int>(suspects_.size()) - 1;
  while (!is_watched(key)) --key;
  const Watch* watch = &watches_[key];
  const Place place = transport_.find_word(watch->word);
  return fmt::format("the word at offset {} of {} to change from {}{}", place.offset,
                     place.allocation->label, watch->idle,
                     watched_ > 1 ? fmt::format(" ({} words watched)", watched_) : "");
}

}  // namespace shmsim::sim
