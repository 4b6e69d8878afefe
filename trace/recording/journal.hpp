// Times a rank's calls and writes them down, with a run of failed polls as one event.
#pragma once

#include "shmsim/trace/recording/timekeeper.hpp"
#include "shmsim/trace/recording/writer.hpp"

namespace shmsim::recording {

class Journal {
 public:
  Journal(const std::filesystem::path& directory, int rank) : writer_(directory, rank) {}

  /// The first event, before which nothing counts.
  void begin(std::uint32_t function);
  void enter(std::uint32_t function);
  /// The library has returned. What the recorder does from here on is none of the call's time.
  void stop_clock();
  /// The call that was entered, for its acts to be added.
  Event& event() { return event_; }
  /// The call is a test or a probe that found nothing.
  void fail() { failed_ = true; }
  void leave();

  /// The CPU time between all calls so far.
  Nanoseconds computed() const { return computed_; }

  Writer& writer() { return writer_; }

 private:
  /// Failed polls since the last other call.
  struct Polls {
    std::vector<std::uint32_t> functions;
    Nanoseconds work{};     ///< Gaps too long for a loop that only polls.
    Nanoseconds looping{};  ///< The other gaps.
    Nanoseconds busy{};     ///< The CPU time in the polls.
    Nanoseconds inside{};   ///< The wall time in them.
    Nanoseconds left{};
  };

  void add_gap();
  void add_poll();
  void end_polls();

  Writer writer_;
  Timekeeper time_;
  Event event_;
  Nanoseconds busy_{};  // The CPU time in the call.
  Nanoseconds computed_{};
  bool failed_ = false;
  Polls polls_;
};

}  // namespace shmsim::recording
