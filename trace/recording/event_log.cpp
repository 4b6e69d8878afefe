#include "shmsim/trace/recording/event_log.hpp"

#include <cstdlib>

namespace shmsim::recording {
namespace {

bool measures_traffic() {
  const char* value = std::getenv(traffic_variable);
  return value == nullptr || std::string_view(value) != "0";
}

}  // namespace

EventLog::EventLog(const std::filesystem::path& directory, int rank, ReadThreads read_threads)
    : writer_(directory, rank),
      meter_(read_threads, measures_traffic() ? MissCounter::open() : std::nullopt,
             measures_traffic()) {}

void EventLog::begin(std::uint32_t function) {
  stop_clock();
  event_.function = function;
  event_.entered = event_.left;
  leave();
}

void EventLog::end(std::uint32_t function) {
  enter(function);
  stop_clock();
  meter_.finish(event_);
  meter_.add_samples(event_);
  if (!polls_.functions.empty()) end_polls();
  writer_.write(event_);
}

void EventLog::enter(std::uint32_t function) {
  event_.clear();
  event_.function = function;
  event_.compute = timer_.lap();
  if (meter_.end_stretch(event_, timer_.ended())) timer_.lap();
  computed_ += event_.compute;
  event_.entered = timer_.began();
  failed_ = false;
}

void EventLog::stop_clock() {
  busy_ = timer_.lap();
  event_.left = timer_.ended();
}

void EventLog::leave() {
  if (failed_) {
    add_poll();
  } else {
    if (!polls_.functions.empty()) end_polls();
    meter_.add_samples(event_);
    writer_.write(event_);
    timer_.lap();  // Do not count the writing as the application's computation.
  }
  if (meter_.begin_stretch(timer_.began())) timer_.lap();
}

void EventLog::split() {
  if (!polls_.functions.empty()) end_polls();
  writer_.write(event_);
  event_.clear();
  event_.entered = event_.left;
}

void EventLog::add_gap() {
  const bool is_work = polls_.functions.empty() || event_.compute > longest_idle_gap;
  (is_work ? polls_.work : polls_.looping) += event_.compute;
}

void EventLog::add_poll() {
  add_gap();
  if (std::ranges::count(polls_.functions, event_.function) == 0) {
    polls_.functions.push_back(event_.function);
  }
  polls_.busy += busy_;
  polls_.inside += event_.left - event_.entered;
  polls_.left = event_.left;
}

// If the run of polls ends with a successful call of a polled function, the rank was waiting, and
// the polls become part of that call. Otherwise it was polling between pieces of work, and the
// polls become a separate event.
void EventLog::end_polls() {
  if (std::ranges::count(polls_.functions, event_.function) > 0) {
    add_gap();
    event_.compute = polls_.work;
    event_.thread_time = {};  // These two are of the last gap alone.
    event_.missed_bytes = 0;
    event_.entered -= polls_.inside + polls_.looping;
  } else {
    const Event polling{.function = polls_.functions.front(),
                        .entered = polls_.left - polls_.inside,
                        .left = polls_.left,
                        .compute = polls_.work + polls_.looping,
                        .busy = polls_.busy};
    writer_.write(polling);
  }
  polls_ = {};
}

}  // namespace shmsim::recording
