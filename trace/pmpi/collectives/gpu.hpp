// Whether an application may hand MPI a pointer into a GPU's memory, which we cannot read.
#pragma once

namespace shmsim::pmpi {

/// Asked just after MPI_Init. In doubt, true.
bool may_get_device_pointers();

}  // namespace shmsim::pmpi
