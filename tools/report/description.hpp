// Formats one explanation as text.
#pragma once

#include <string>

#include "shmsim/tools/report/explanation.hpp"

namespace shmsim {

std::string describe(const Explanation& explanation);

}  // namespace shmsim
