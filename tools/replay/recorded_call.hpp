// Translates a recorded collective into a shmsim call, and makes it.
#pragma once

#include <optional>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/scenarios/nonblocking/schedules.hpp"
#include "shmsim/tools/replay/packing.hpp"
#include "shmsim/tools/replay/recording.hpp"

namespace shmsim {

class RecordedCall {
 public:
  /// `local` is the rank's own group if `comm` is an intercommunicator, and otherwise null. A
  /// blocking call has no `schedules`.
  RecordedCall(const Action& action, const Event& event, Comm& comm, Comm* local,
               ReplayBuffers& buffers, std::optional<Schedules> schedules = {});
  RecordedCall(const RecordedCall&) = delete;
  RecordedCall& operator=(const RecordedCall&) = delete;

  std::string_view algorithm() const;
  void run();

 private:
  void find_buffers(ReplayBuffers& buffers);
  void find_blocks(const Event& event);
  std::string_view schedule(const Comm& comm, const Call& call) const;
  void run_within(Comm& comm, const Call& call) const;

  Action action_;
  Comm& comm_;
  Comm* local_;
  std::optional<Schedules> schedules_;
  // A bcast and a call in place have only the second.
  std::optional<SpreadBuffer> spread_in_;
  std::optional<SpreadBuffer> spread_out_;
  std::vector<Extent> in_extents_;
  std::vector<Extent> out_extents_;
  Call call_;
};

}  // namespace shmsim
