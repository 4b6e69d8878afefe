// Times a rank's calls and records them. Consecutive failed polls are merged into one event.
#pragma once

#include "shmsim/trace/recording/compute_meter.hpp"
#include "shmsim/trace/recording/cpu_timer.hpp"
#include "shmsim/trace/recording/writer.hpp"

namespace shmsim::recording {

class EventLog {
 public:
  EventLog(const std::filesystem::path& directory, int rank, ReadThreads read_threads);

  /// Records the first event. The time before it is not counted.
  void begin(std::uint32_t function);
  /// Records the last event.
  void end(std::uint32_t function);
  void enter(std::uint32_t function);
  /// Call when the library returns, so that the recorder's own work is not counted in the call.
  void stop_clock();
  /// The event of the current call, to which the caller adds its actions.
  Event& event() { return event_; }
  /// Marks the current call as a failed poll: a test or a probe that found nothing.
  void fail() { failed_ = true; }
  void leave();
  /// Writes the event so far, and continues the call in a second one that takes no time.
  void split();

  /// The total CPU time between calls so far.
  Nanoseconds computed() const { return computed_; }

  Writer& writer() { return writer_; }

 private:
  /// The current run of consecutive failed polls.
  struct Polls {
    std::vector<std::uint32_t> functions;
    Nanoseconds work{};     ///< Gaps between polls that are long enough to be computation.
    Nanoseconds looping{};  ///< The shorter gaps, which are the polling loop's overhead.
    Nanoseconds busy{};     ///< The CPU time in the polls.
    Nanoseconds inside{};   ///< The wall time in them.
    Nanoseconds left{};
  };

  void add_gap();
  void add_poll();
  void end_polls();

  Writer writer_;
  ComputeMeter meter_;
  CpuTimer<> timer_;
  Event event_;
  Nanoseconds busy_{};  // The CPU time in the call.
  Nanoseconds computed_{};
  bool failed_ = false;
  Polls polls_;
};

}  // namespace shmsim::recording
