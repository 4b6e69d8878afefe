// Fits the software overheads of a real MPI library to probes of it on this host.
//
// No probe calls a collective. Predictions of collectives therefore test the model, not the fit.
#pragma once

#include <string>
#include <vector>

#include "shmsim/tools/calibrate/fit.hpp"
#include "shmsim/tools/calibrate/probes/probe.hpp"
#include "shmsim/tools/mpi/real_mpi.hpp"

namespace shmsim {

class OverheadCalibration {
 public:
  /// Both arguments must outlive the object. Throws RunError if the host has only one core.
  OverheadCalibration(const RealMpi& mpi, const Registry& registry);

  /// Times each probe once more. Throws RunError.
  void take_pass();

  /// Adds the library's settings and overheads to the calibrated host, whose parameters stay.
  void solve(Calibration& calibration, const Controls& controls,
             const OnProgress& on_progress) const;

 private:
  std::string driver_case(const Probe& probe) const;
  DataPoint data_point(std::size_t index, const Machine& machine, const ResolvedCase& pair) const;

  const RealMpi& mpi_;
  ResolvedCase pair_;  // Two ranks of the library on neighbouring cores.
  std::vector<Probe> probes_;
  std::vector<std::vector<ProbeTime>> times_;  // For each probe, its time in each pass.
  std::vector<double> turns_ns_;               // A turn of a wait, in each pass.
};

}  // namespace shmsim
