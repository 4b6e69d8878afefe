// Finds out which library a real MPI is, and how it is configured on this host.
#pragma once

#include <string>
#include <vector>

#include "shmsim/algorithms/registry.hpp"
#include "shmsim/models/machine/machine.hpp"
#include "shmsim/tools/mpi/driver.hpp"

namespace shmsim {

struct MpiIdentity {
  std::string name;     ///< As in "Open MPI v4.1.4".
  std::string profile;  ///< The nearest built-in one.
  /// Where the library differs from that profile: by what MPI_T reports, by its variables in the
  /// environment, and by what the kernel allows.
  LibrarySettings settings;
  std::vector<std::string> notes;
};

/// The job whose output `identity_in` reads. Throws RunError.
DriverOutput describe_library(const Driver& driver);

MpiIdentity identity_in(const DriverOutput& description, const Registry& registry);

}  // namespace shmsim
