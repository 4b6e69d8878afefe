// Replays the calls of one recorded rank.
#pragma once

#include "shmsim/tools/replay/stage.hpp"

namespace shmsim {

/// Collective over the job.
void play(Comm& world, Stage& stage);

}  // namespace shmsim
