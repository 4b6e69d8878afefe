// The MPI library that the program runs with, which need not be the one that we were built for.
#pragma once

#include <string>

namespace shmsim::pmpi {

/// The library's own definition of a function that we define too. Ends the job if it has none.
void* real_function(const char* name);

/// Whether the library, or anything else that is loaded, defines the symbol.
bool has_symbol(const char* name);

/// The text of MPI_Get_library_version.
std::string library_version();

/// Ends the process unless the program's MPI has the handles that we were built for. It comes
/// before any handle is used, since those of Open MPI and MPICH are not even of one size.
void refuse_other_mpi();

[[noreturn]] void abort_job(const char* reason);

}  // namespace shmsim::pmpi
