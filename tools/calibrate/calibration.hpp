// What either kind of calibration ends in.
#pragma once

#include <string>
#include <vector>

#include "shmsim/models/machine/machine.hpp"

namespace shmsim {

struct Calibration {
  Machine machine;
  std::string summary;  ///< For people.
  std::vector<std::string> notes;
  std::vector<std::string> failures;
};

}  // namespace shmsim
