// Finds the MPI calls among one rank's records from Score-P, and the computation between them.
#pragma once

#include "shmsim/trace/recording/otf2/record_reader.hpp"
#include "shmsim/trace/recording/otf2/scorep_trace.hpp"

namespace shmsim::recording {

/// The actions have the numbers of the definitions, and requests that are never reused. Otherwise
/// they are as in the trace: a collective has an OTF2 operation, and a `Volume` as its two sizes.
class ScorepCalls {
 public:
  ScorepCalls(const std::filesystem::path& directory, const Definitions& definitions, int rank);
  ScorepCalls(const ScorepCalls&) = delete;
  ScorepCalls& operator=(const ScorepCalls&) = delete;

  /// Returns false after MPI_Finalize. Throws InputError.
  bool read(Event& event);
  const RecordReader& records() const { return records_; }

  /// Blocking collectives get request numbers too, so these give the order in which all began.
  static std::uint64_t ordinal_of(const Action& collective) { return collective.request; }

  /// For the callbacks of `subscribe_to_messages`.
  static void add(void* self, const OTF2_AttributeList* attributes, const Action& action);

 private:
  struct Open {
    std::uint64_t request;
    Action::Kind kind;
  };

  static ScorepCalls& at(void* self) { return *static_cast<ScorepCalls*>(self); }
  static void subscribe(OTF2_EvtReaderCallbacks* to);
  static void subscribe_to_pauses(OTF2_EvtReaderCallbacks* to);
  Nanoseconds time_of(OTF2_TimeStamp tick) const;
  void enter(OTF2_TimeStamp tick, OTF2_RegionRef region);
  /// Returns whether the rank has left MPI.
  bool leave(OTF2_TimeStamp tick, OTF2_RegionRef region);

  bool end_call(Event& event);
  bool time_call(Event& event, bool only_waits);
  void renumber(Action action, std::vector<Action>& actions);
  bool end_request(Action& action);
  void detach_open_sends(Event& event);

  const ScorepTrace& trace_;
  int rank_;
  RecordReader records_;

  // The call in progress.
  const ScorepTrace::Function* function_ = nullptr;
  int depth_ = 0;
  Nanoseconds entered_{};
  Nanoseconds left_{};
  std::vector<Action> actions_;
  bool has_stray_event_ = false;

  // Since the last event.
  Nanoseconds resumed_{};  // When the computation began, plus the pauses in it.
  Nanoseconds paused_at_{};
  Nanoseconds computed_{};
  Nanoseconds waited_{};
  bool polling_ = false;

  bool begun_ = false;
  bool finalized_ = false;
  std::uint64_t requests_ = 0;
  std::map<std::uint64_t, Open> open_;
};

}  // namespace shmsim::recording
