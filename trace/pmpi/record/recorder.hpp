// One rank's recorder: turns MPI's handles into the numbers of a recording.
#pragma once

#include <atomic>
#include <optional>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>

#include "interpose.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/trace/recording/event_log.hpp"

namespace shmsim::pmpi {

using recording::Action;
using recording::none;
using Kind = Action::Kind;

inline std::uint64_t address_of(const void* buffer) {
  return reinterpret_cast<std::uintptr_t>(buffer);
}

/// What one request stands for.
struct Operation {
  /// A send, a receive or a collective. The request's status tells how it ended.
  std::optional<Action> action;
  /// Messages of which the status tells nothing, such as those of a neighbourhood collective.
  std::vector<Action> messages;
};

/// What a persistent request does each time that it is started.
struct PersistentOperation : Operation {
  std::uint32_t comm = none;
  std::vector<std::uint64_t> in_blocks;
  std::vector<std::uint64_t> out_blocks;
};

class Recorder {
 public:
  /// Null while a call is being recorded, and in all threads but the one that initialised MPI.
  static inline thread_local Recorder* active = nullptr;
  static inline std::atomic<std::uint64_t> foreign_calls = 0;
  /// While set, MPI calls come from the library itself, and are neither recorded nor counted.
  static inline thread_local bool inside_library = false;

  /// Returns the function's number. All functions are added during static initialisation.
  static std::uint32_t add_function(const char* name);

  explicit Recorder(const std::filesystem::path& directory);
  /// Calls no MPI function, so it may follow MPI_Finalize.
  void finish(std::uint64_t threads);

  recording::EventLog& log() { return log_; }
  recording::Event& event() { return log_.event(); }

  /// Adds an action to the current event. If its communicator is `none`, marks the call as
  /// unrecorded instead, and returns false.
  bool add(const Action& action);

  // Communicators and windows. One of a session, or with ranks of another job, maps to `none`.

  std::uint32_t number(MPI_Comm comm) const;
  /// Numbers a new communicator that has the members of `like`. `parent` is the communicator over
  /// which the creation was collective, or `none`.
  std::uint32_t define(MPI_Comm like, std::uint32_t parent);
  /// A persistent request can outlive its communicator, which is then recorded as freed with it.
  void free_comm(std::uint32_t comm);
  std::unordered_map<MPI_Comm, std::uint32_t> comms;
  std::unordered_map<MPI_Win, std::uint32_t> windows;

  // Requests.

  void start(Operation operation, MPI_Request request);
  /// For a blocking call: starts the messages, and completes them.
  void exchange(std::vector<Action> messages);
  void prepare(PersistentOperation operation, MPI_Request request);
  void start_prepared(MPI_Request request);
  /// Ranks create the persistent collectives of a communicator in one order, but may start them in
  /// any. So each gets a tag.
  std::uint32_t next_persistent_tag(std::uint32_t comm) { return ++persistent_tags_[comm]; }
  /// Does nothing for a request that was not started.
  void end(MPI_Request request, const MPI_Status& status);
  /// For MPI_Request_free: the application will never wait for the request.
  void abandon(MPI_Request request);
  std::unordered_map<MPI_Message, std::uint32_t> probed;  ///< The communicator of each.

  /// Copies the handles, since MPI may overwrite them. The copy is valid during the current call.
  std::span<const MPI_Request> remember(const MPI_Request* requests, int count);
  /// Returns `given`, or scratch space for `count` statuses if the caller ignores them.
  MPI_Status* statuses(MPI_Status* given, int count);

 private:
  /// Gives the action a request number, and adds it. Returns false if it is unrecorded.
  bool begin(Action& action);
  void end(Action action, Kind kind);
  void end_messages(const std::vector<Action>& messages);
  void forget_prepared(MPI_Request request);

  recording::EventLog log_;
  recording::Definitions definitions_;
  std::uint64_t requests_ = 0;
  /// Sends that complete at once may all have the same handle.
  std::unordered_multimap<MPI_Request, Operation> started_;
  std::unordered_map<MPI_Request, PersistentOperation> prepared_;
  // By communicator.
  std::unordered_map<std::uint32_t, std::uint32_t> persistent_tags_;
  std::unordered_map<std::uint32_t, std::size_t> persistent_requests_;
  std::set<std::uint32_t> freed_in_use_;
  std::vector<MPI_Request> remembered_;
  std::vector<MPI_Status> statuses_;
};

/// Returns the receive with the source, tag and size of the message that it matched.
Action matched(Action receive, const MPI_Status& status);

/// The ranks in `whole` of the members of `part`.
std::vector<std::uint64_t> ranks_in(MPI_Group whole, MPI_Group part);

/// Sets a variable until the scope ends, even if an error handler's exception ends it.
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

/// Calls a function that the library implements with other MPI calls, which must not be counted.
int call_composite(auto real, auto... arguments) {
  const Override inside(Recorder::inside_library, true);
  return real(arguments...);
}

/// Makes the call, by way of `handler(recorder, real, arguments...)` if it is to be recorded.
int intercept(std::uint32_t function, auto handler, auto real, auto... arguments) try {
  const Override<Recorder*> busy(Recorder::active, nullptr);
  Recorder* recorder = busy.before();
  if (recorder == nullptr) {
    if (!Recorder::inside_library) Recorder::foreign_calls.fetch_add(1, std::memory_order_relaxed);
    return real(arguments...);
  }
  recorder->log().enter(function);
  const auto timed = [&](decltype(arguments)... passed) {
    const int result = real(passed...);
    recorder->log().stop_clock();
    return result;
  };
  const int result = handler(*recorder, timed, arguments...);
  if (result != MPI_SUCCESS) recorder->event().unrecorded = true;
  recorder->log().leave();
  return result;
} catch (const RunError& error) {
  abort_job(error.what());
}

/// Returns a handler that makes the real call and, on success, `describe(recorder, arguments...)`.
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
