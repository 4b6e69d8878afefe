// One explanation, for people to read.
#pragma once

#include <string>

#include "shmsim/scenarios/explain/explanation.hpp"

namespace shmsim {

std::string describe(const Explanation& explanation);

}  // namespace shmsim
