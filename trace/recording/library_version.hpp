// What the text of MPI_Get_library_version says about a library.
#pragma once

#include <string>
#include <string_view>

namespace shmsim::recording {

/// Such as `Open MPI v5.0.8` or `MPICH 4.0.2`.
std::string name_and_version(std::string_view text);

/// The built-in profile that is most like the library. `pml` is Open MPI's PML, if known.
std::string nearest_profile(std::string_view text, std::string_view pml);

}  // namespace shmsim::recording
