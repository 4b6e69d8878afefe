// The result of a calibration, whether from probes of the host or from a fit to results.
#pragma once

#include <string>
#include <vector>

#include "shmsim/models/machine/machine.hpp"

namespace shmsim {

struct Calibration {
  Machine machine;
  std::string summary;  ///< Text for the user.
  std::vector<std::string> notes;
  std::vector<std::string> failures;
};

}  // namespace shmsim
