// One rank's one-sided calls in a replay.
#pragma once

#include "shmsim/algorithms/rma/window.hpp"
#include "shmsim/tools/replay/buffers.hpp"
#include "shmsim/tools/replay/recording.hpp"

namespace shmsim {

class ReplayWindows {
 public:
  ReplayWindows(const Recording& recorded, ReplayBuffers& buffers)
      : recorded_(recorded), buffers_(buffers) {}

  void make(const Act& act, Comm& comm);
  void free(const Act& act);
  void access(const Act& act);
  void synchronise(const Act& act, const Event& event);

 private:
  rma::Window& window(const Act& act) const;

  const Recording& recorded_;
  ReplayBuffers& buffers_;
  std::map<std::uint32_t, std::unique_ptr<rma::Window>> open_;
};

}  // namespace shmsim
