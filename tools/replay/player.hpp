// Makes one recorded rank's calls again.
#pragma once

#include "shmsim/tools/replay/stage.hpp"

namespace shmsim {

/// Collective over the job.
void play(Comm& world, Stage& stage);

}  // namespace shmsim
