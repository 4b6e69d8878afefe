// Access to the MPI library that the program runs with, which may differ from that of the build.
//
// The preloaded libraries link to no MPI. If they did, the loader would prefer that MPI to the one
// that a Fortran or Python program loads later. Each function and predefined handle is instead
// looked up at its first use.
#pragma once

#include <string>

#include <mpi.h>

/// The library's own function MPI_name.
#define REAL(name) (SHMSIM_REAL_SYMBOL(decltype(&PMPI_##name), real_function("PMPI_" #name)))

#define SHMSIM_REAL_SYMBOL(Type, look_up)                                     \
  [] {                                                                        \
    static const auto symbol = reinterpret_cast<Type>(shmsim::pmpi::look_up); \
    return symbol;                                                            \
  }()

// Open MPI's predefined handles are the addresses of its variables.
#ifdef OPEN_MPI
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(Type, name) SHMSIM_REAL_SYMBOL(Type, real_variable(#name))
#endif

namespace shmsim::pmpi {

// Both end the job if the library lacks the symbol.
void* real_function(const char* name);
void* real_variable(const char* name);

/// Null if the library lacks it.
void* optional_symbol(const char* name);

/// A profiling tool's definition of MPI_name, later in the search order. Null if there is none.
void* tool_function(const char* name);

/// The text of MPI_Get_library_version.
std::string library_version();

/// Ends the process unless the program's MPI has the ABI that this library was built for. Call it
/// before using any handle, since those of Open MPI and MPICH differ even in size.
void refuse_other_mpi();

/// Has MPI_Finalize call `action` after the application's own callbacks, while MPI still works.
void at_finalize(void (*action)());

[[noreturn]] void abort_job(const char* reason);

}  // namespace shmsim::pmpi
