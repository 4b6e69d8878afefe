// Which of its transports the MPI library has chosen for this job.
#pragma once

#include <string_view>

namespace shmsim::pmpi {

/// Open MPI's PML. Empty for another library.
std::string_view chosen_transport();

}  // namespace shmsim::pmpi
