// One rank's recorder: turns MPI's handles into the numbers of a recording.
#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>

#include "interpose.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/trace/recording/journal.hpp"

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
  /// While set, calls are the library's own, and are not even counted.
  static inline thread_local bool inside_library = false;

  /// Returns the function's number. All are added while the library is loaded.
  static std::uint32_t add_function(const char* name);

  explicit Recorder(const std::filesystem::path& directory);
  /// Calls no MPI function, so it may follow MPI_Finalize.
  void finish(std::uint64_t threads);

  recording::Journal& journal() { return journal_; }
  recording::Event& event() { return journal_.event(); }

  /// Returns false, and marks the call as unrecorded, if the act's communicator is `none`.
  bool add(const Act& act);

  // Communicators and windows. An intercommunicator, and whatever is made of one, is `none`.

  std::uint32_t number(MPI_Comm comm) const;
  /// Gives a number to a new communicator with the members of `like`. `parent` is the one whose
  /// ranks all took part in making it, or `none`.
  std::uint32_t define(MPI_Comm like, std::uint32_t parent);
  std::unordered_map<MPI_Comm, std::uint32_t> comms;
  std::unordered_map<MPI_Win, std::uint32_t> windows;

  // Requests.

  void start(const Act& act, MPI_Request request);
  /// A send and a receive under one request. Either may be absent.
  void start_exchange(const std::optional<Act>& send, const std::optional<Act>& receive,
                      MPI_Request request);
  /// Does nothing for a request that was not started.
  void end(MPI_Request request, const MPI_Status& status);
  /// The application will never wait for it.
  void abandon(MPI_Request request);
  /// Nothing for a message to or from MPI_PROC_NULL.
  std::unordered_map<MPI_Request, std::optional<Act>> persistent;
  std::unordered_map<MPI_Message, std::uint32_t> probed;  ///< The communicator of each.

  /// A copy that lasts for this call, in which MPI may overwrite the handles.
  std::span<const MPI_Request> remember(const MPI_Request* requests, int count);
  /// The caller's own, unless it ignores them.
  MPI_Status* statuses(MPI_Status* given, int count);

 private:
  struct Started {
    std::optional<Act> act;
    /// The receive of an exchange. MPICH leaves its status empty, so it ends as it was posted.
    std::optional<Act> paired_receive;
  };

  /// Numbers the request and adds the act. Nothing if that is not recorded.
  std::optional<Act> begin(std::optional<Act> act);
  Started take(MPI_Request request);

  recording::Journal journal_;
  recording::Definitions definitions_;
  std::uint64_t requests_ = 0;
  /// Sends that complete at once may all have the same handle.
  std::unordered_multimap<MPI_Request, Started> started_;
  std::vector<MPI_Request> remembered_;
  std::vector<MPI_Status> statuses_;
};

/// The receive as it matched.
Act matched(Act receive, const MPI_Status& status);

/// Where the members of one group are in another.
std::vector<std::uint64_t> ranks_in(MPI_Group whole, MPI_Group part);

/// Gives a variable another value until the scope ends, even by an error handler's exception.
template <class Value>
class Override {
 public:
  Override(Value& variable, Value value)
      : variable_(variable), before_(std::exchange(variable, value)) {}
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { variable_ = before_; }

  Value before() const { return before_; }

 private:
  Value& variable_;
  Value before_;
};

/// For a function that the library builds out of other MPI functions.
int call_composite(auto real, auto... arguments) {
  const Override inside(Recorder::inside_library, true);
  return real(arguments...);
}

/// Makes the call, by way of `handler(recorder, real, arguments...)` if it is to be recorded.
int intercept(std::uint32_t function, auto handler, auto real, auto... arguments) try {
  const Override<Recorder*> busy(Recorder::at_hand, nullptr);
  Recorder* recorder = busy.before();
  if (recorder == nullptr) {
    if (!Recorder::inside_library) Recorder::foreign_calls.fetch_add(1, std::memory_order_relaxed);
    return real(arguments...);
  }
  recorder->journal().enter(function);
  const auto timed = [&](decltype(arguments)... passed) {
    const int result = real(passed...);
    recorder->journal().stop_clock();
    return result;
  };
  const int result = handler(*recorder, timed, arguments...);
  if (result != MPI_SUCCESS) recorder->event().unrecorded = true;
  recorder->journal().leave();
  return result;
} catch (const RunError& error) {
  abort_job(error.what());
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

#define SHMSIM_RECORD_BY(interpose, name, arity, handler)                      \
  const std::uint32_t number_of_##name = Recorder::add_function("MPI_" #name); \
  interpose(name, arity, ([](auto real, auto... arguments) {                   \
              return intercept(number_of_##name, handler, real, arguments...); \
            }))

#define SHMSIM_RECORD(...) SHMSIM_RECORD_BY(SHMSIM_INTERPOSE, __VA_ARGS__)
/// The large-count form is recorded under the same name.
#define SHMSIM_RECORD_WITH_COUNTS(...) SHMSIM_RECORD_BY(SHMSIM_INTERPOSE_WITH_COUNTS, __VA_ARGS__)
