// Which of its transports the MPI library has chosen for this job.
#pragma once

#include <string_view>

namespace shmsim::pmpi {

/// Open MPI's PML, or the netmod that the user has asked MPICH for. Empty for the library's
/// default.
std::string_view chosen_transport();

}  // namespace shmsim::pmpi
