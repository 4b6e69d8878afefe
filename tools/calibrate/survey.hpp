// Calibrates a machine by probing it: finds the parameters with which the simulator takes as long
// over the same probes.
#pragma once

#include <functional>

#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/tools/calibrate/calibration.hpp"
#include "shmsim/tools/calibrate/probes/probe.hpp"

namespace shmsim {

class Survey {
 public:
  /// On the machine that is surveyed.
  using Timer = std::function<Timed(const Probe&, const Library&)>;

  /// `base` has the machine's topology and clock. `library` is our own.
  Survey(Machine base, Library library, Timer timer);

  /// Throws RunError if ranks cannot be pinned here. The registry outlives the survey.
  static Survey of_host(const Registry& registry);

  /// Times each probe once more. The median of the passes counts, so a slow spell spoils nothing.
  void take_pass();

  /// After at least one pass.
  Calibration solve(const Controls& controls, const OnProgress& on_progress = {}) const;

 private:
  Machine base_;
  Library library_;
  Timer timer_;
  std::vector<Probe> probes_;
  std::vector<std::vector<Timed>> times_;  // Of each probe.
  std::vector<std::string> notes_;
};

/// Takes as many passes as fit in a quarter of a minute, up to seven.
Calibration calibrate_host(const Registry& registry, const Controls& controls,
                           const OnProgress& on_progress = {});

}  // namespace shmsim
