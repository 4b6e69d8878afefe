// Calibrates a machine by running probes on it. It finds the parameters with which the simulated
// probes take the measured times.
#pragma once

#include <functional>

#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/tools/calibrate/fit.hpp"
#include "shmsim/tools/calibrate/overhead_calibration.hpp"
#include "shmsim/tools/calibrate/probes/probe.hpp"

namespace shmsim {

class HostCalibration {
 public:
  /// Times a probe on the machine that is being calibrated.
  using Timer = std::function<ProbeTime(const Probe&, const Library&)>;

  /// `base` has the machine's topology and clock frequency. `library` is shmsim's own.
  HostCalibration(Machine base, Library library, Timer timer);

  /// Throws RunError if ranks cannot be pinned on the host. With `mpi`, that library's overheads
  /// are fitted too. Both arguments must outlive the result.
  static HostCalibration of_host(const Registry& registry, const RealMpi* mpi = nullptr);

  /// Times each probe once more. The fit uses the median over the passes, so a temporary slowdown
  /// of the host does no harm.
  void take_pass();

  /// Times again, for up to ten seconds, the probes during which the host always had moved its
  /// virtual cores. Their times would be those of another machine than the rest.
  void repeat_moved_probes();

  /// Fits the parameters. At least one pass must have been taken.
  Calibration solve(const Controls& controls, const OnProgress& on_progress = {}) const;

 private:
  Machine base_;
  Library library_;
  Timer timer_;
  std::vector<Probe> probes_;
  std::vector<std::vector<ProbeTime>> times_;  // For each probe, its time in each pass.
  std::optional<OverheadCalibration> overheads_;
  std::vector<std::string> notes_;
};

/// Takes as many passes as fit in 15 seconds, up to seven, and then fits the parameters.
Calibration calibrate_host(const Registry& registry, const Controls& controls,
                           const OnProgress& on_progress = {}, const RealMpi* mpi = nullptr);

}  // namespace shmsim
