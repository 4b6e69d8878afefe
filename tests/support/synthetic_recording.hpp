// Recordings that a test writes itself, so that every time in them is known.
#pragma once

#include <numeric>

#include "shmsim/tools/replay/cases.hpp"
#include "shmsim/trace/recording/files.hpp"
#include "shmsim/trace/recording/writer.hpp"
#include "support/files.hpp"
#include "support/registry.hpp"

namespace shmsim::test {

using Kind = Action::Kind;
using recording::Nanoseconds;

/// One rank's calls. Each is named after the kind of its first action.
class Part {
 public:
  Part(const std::filesystem::path& directory, int own, int ranks)
      : rank(own), writer_(directory, own) {
    recording::Definitions::Members all(ranks);
    std::iota(all.begin(), all.end(), 0);
    comms = {all, {static_cast<std::uint64_t>(own)}};
  }

  void compute(Nanoseconds time) { event.compute += time; }

  /// Computes for a time in which the rank sweeps `bytes` once, and adds the sample that shows it.
  /// The next call must be a collective.
  void sweep(Nanoseconds time, std::uint64_t bytes) {
    compute(time);
    const auto ns = static_cast<std::uint64_t>(time.count());
    recording::add_sample(event,
                          {static_cast<std::uint64_t>(Kind::collective), ns, ns, 0, bytes, bytes});
  }

  void call(std::vector<Action> actions) {
    event.function = static_cast<std::uint32_t>(actions.front().kind);
    event.entered = event.left += event.compute + Nanoseconds(1);
    event.actions = std::move(actions);
    writer_.write(event);
    event.clear();
  }

  void finish() {
    writer_.finish({.library = "openmpi-4.1",
                    .mpi = "Open MPI v4.1.4",
                    .functions = {"send", "receive", "collective", "start_send", "start_receive",
                                  "start_collective", "end_send", "end_receive", "end_collective",
                                  "cancel", "make_comm", "free_comm", "make_window", "free_window",
                                  "access", "synchronise"},
                    .comms = comms,
                    .parents = std::vector(comms.size(), recording::none),
                    .intercomms = intercomms},
                   {.threads = threads, .cache_bytes = 32 * mib});
  }

  int rank;
  std::uint64_t threads = 1;
  Event event;
  std::vector<recording::Definitions::Members> comms;
  std::map<std::uint32_t, std::size_t> intercomms;

 private:
  recording::Writer writer_;
};

inline Prediction predict_for(const std::string& machine, const Recording& recorded,
                              const ReplayOptions& options = {},
                              const std::string& placement = "core",
                              const std::string& library = "openmpi-4.1") {
  Scenario scenario;
  scenario.set_option("machine", {machine});
  scenario.set_option("placement", {placement});
  scenario.set_option("library", {library});
  adapt_to(scenario, recorded);
  std::vector<std::string> notes;
  return predict(recorded, replay_cases(scenario, registry(), notes).front(), options);
}

inline Prediction predict_for_xeon(const Recording& recorded, const ReplayOptions& options = {},
                                   const std::string& placement = "core",
                                   const std::string& library = "openmpi-4.1") {
  return predict_for("xeon-6126", recorded, options, placement, library);
}

class SyntheticRecording {
 public:
  SyntheticRecording(int ranks, const std::function<void(Part&)>& program) {
    for (int rank = 0; rank < ranks; ++rank) {
      Part part(path(), rank, ranks);
      program(part);
      part.finish();
    }
    recording::join_parts(path());
  }

  const std::filesystem::path& path() const { return directory_.path(); }

  Prediction predict(const ReplayOptions& options = {}, const std::string& placement = "core",
                     const std::string& library = "openmpi-4.1") const {
    return predict_for_xeon(Recording(path()), options, placement, library);
  }

 private:
  TemporaryDirectory directory_;
};

inline Action message(Kind kind, int peer, std::size_t bytes, std::uint64_t request = 0) {
  const bool sends = kind == Kind::send || kind == Kind::start_send;
  return {.kind = kind,
          .peer = static_cast<std::uint32_t>(peer),
          .bytes = bytes,
          .address = sends ? gib : 2 * gib,
          .request = request};
}

inline Action collective(Collective which, std::size_t bytes, Kind kind = Kind::collective) {
  return {.kind = kind,
          .bytes = bytes,
          .out_bytes = bytes,
          .address = gib,
          .out_address = 2 * gib,
          .request = 1,
          .operation = static_cast<std::uint64_t>(which),
          .element_bytes = 8};
}

}  // namespace shmsim::test
