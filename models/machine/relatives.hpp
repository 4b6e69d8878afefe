// Which preset a processor is most like.
#pragma once

#include <string_view>

#include "shmsim/models/machine/topology.hpp"

namespace shmsim {

/// The name of a preset, or nothing if the processor is unknown or unlike all of them.
std::string_view nearest_relative(const Processor& processor);

}  // namespace shmsim
