// Translates a recorded collective into a shmsim call.
#pragma once

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/tools/replay/mpi_objects.hpp"
#include "shmsim/tools/replay/recording.hpp"

namespace shmsim {

class RecordedCall {
 public:
  RecordedCall(const Action& action, const Event& event, const Comm& comm, ReplayBuffers& buffers);
  RecordedCall(const RecordedCall&) = delete;
  RecordedCall& operator=(const RecordedCall&) = delete;

  const Call& call() const { return call_; }

 private:
  std::vector<Extent> in_extents_;
  std::vector<Extent> out_extents_;
  Call call_;
};

}  // namespace shmsim
