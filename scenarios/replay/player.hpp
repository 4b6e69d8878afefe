// Makes one recorded rank's calls again.
#pragma once

#include "shmsim/scenarios/replay/stage.hpp"

namespace shmsim {

/// Collective over the job.
void play(Comm& world, Stage& stage);

}  // namespace shmsim
