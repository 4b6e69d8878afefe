// The measured times of probes, over several passes.
#pragma once

#include <string>
#include <vector>

#include "shmsim/tools/calibrate/fit.hpp"
#include "shmsim/tools/calibrate/probes/probe.hpp"

namespace shmsim {

/// The times of the passes in which the host had not moved its virtual cores. If it had in every
/// pass, returns all times.
std::vector<double> comparable_ns(const std::vector<ProbeTime>& passes);

/// Throws RunError if the fit could not simulate a probe.
void require_predictions(const std::vector<DataPoint>& data, const Fit& found);

/// A table of each probe's time, and of the error that the fit leaves.
std::string format_probes(const std::vector<DataPoint>& data, const Fit& found);

}  // namespace shmsim
