// Detects whether the application may pass MPI a pointer to GPU memory, which shmsim cannot read.
#pragma once

namespace shmsim::pmpi {

/// Call just after MPI_Init. Returns true if in doubt.
bool may_get_device_pointers();

}  // namespace shmsim::pmpi
