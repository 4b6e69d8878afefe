// One rank's recorder: turns MPI's handles into the numbers of a recording.
#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <unordered_map>

#include "interpose.hpp"
#include "shmsim/recording/journal.hpp"

namespace shmsim::pmpi {

using recording::Act;
using recording::none;
using Kind = Act::Kind;

inline std::uint64_t address_of(const void* buffer) {
  return reinterpret_cast<std::uintptr_t>(buffer);
}

class Recorder {
 public:
  /// Null in other threads than the one that started MPI, and while a call is being recorded.
  static inline thread_local Recorder* at_hand = nullptr;
  static inline std::atomic<std::uint64_t> foreign_calls = 0;

  /// Returns the function's number. All are added while the library is loaded.
  static std::uint32_t add_function(const char* name);

  explicit Recorder(const char* directory);
  void finish();

  recording::Journal& journal() { return journal_; }
  recording::Event& event() { return journal_.event(); }

  /// Returns false, and marks the call as unrecorded, if the act's communicator is `none`.
  bool add(const Act& act);

  // Communicators and windows. An intercommunicator, and whatever is made of one, is `none`.

  std::uint32_t number(MPI_Comm comm) const;
  /// Gives a number to a new communicator with the members of `like`.
  std::uint32_t define(MPI_Comm like);
  std::unordered_map<MPI_Comm, std::uint32_t> comms;
  std::unordered_map<MPI_Win, std::uint32_t> windows;

  // Requests.

  void start(Act act, MPI_Request request);
  /// Does nothing for a request that was not started.
  void end(MPI_Request request, const MPI_Status& status);
  /// The application will never wait for it.
  void abandon(MPI_Request request);
  std::unordered_map<MPI_Request, Act> persistent;
  std::unordered_map<MPI_Message, std::uint32_t> probed;  ///< The communicator of each.

  /// A copy that lasts for this call, in which MPI may overwrite the handles.
  std::span<const MPI_Request> remember(const MPI_Request* requests, int count);
  /// The caller's own, unless it ignores them.
  MPI_Status* statuses(MPI_Status* given, int count);

 private:
  std::optional<Act> take(MPI_Request request);

  recording::Journal journal_;
  std::vector<recording::Definitions::Members> members_;
  std::uint64_t requests_ = 0;
  /// Sends that complete at once may all have the same handle.
  std::unordered_multimap<MPI_Request, Act> started_;
  std::vector<MPI_Request> remembered_;
  std::vector<MPI_Status> statuses_;
};

/// The receive as it matched.
Act matched(Act receive, const MPI_Status& status);

/// Where the members of one group are in another.
std::vector<std::uint64_t> ranks_in(MPI_Group whole, MPI_Group part);

/// Makes the call, by way of `handler(recorder, real, arguments...)` if it is to be recorded.
int intercept(std::uint32_t function, auto handler, auto real, auto... arguments) {
  Recorder* recorder = std::exchange(Recorder::at_hand, nullptr);
  if (recorder == nullptr) {
    Recorder::foreign_calls.fetch_add(1, std::memory_order_relaxed);
    return real(arguments...);
  }
  try {
    recorder->journal().enter(function);
    const auto timed = [&](decltype(arguments)... passed) {
      const int result = real(passed...);
      recorder->journal().stop_clock();
      return result;
    };
    const int result = handler(*recorder, timed, arguments...);
    if (result != MPI_SUCCESS) recorder->event().unrecorded = true;
    recorder->journal().leave();
    Recorder::at_hand = recorder;
    return result;
  } catch (const std::exception& error) {
    abort_job(error.what());
  }
}

/// The handler that makes the call and then, if it succeeds, `describe(recorder, arguments...)`.
constexpr auto after(auto describe) {
  return [describe](Recorder& recorder, auto real, auto... arguments) {
    const int result = real(arguments...);
    if (result == MPI_SUCCESS) describe(recorder, arguments...);
    return result;
  };
}

}  // namespace shmsim::pmpi

#define SHMSIM_RECORD(name, arity, handler)                                            \
  const std::uint32_t number_of_##name = Recorder::add_function("MPI_" #name);         \
  SHMSIM_DEFINE(name, arity) {                                                         \
    return intercept(number_of_##name, handler, PMPI_##name, SHMSIM_ARGUMENTS(arity)); \
  }
