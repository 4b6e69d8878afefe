// Questions about a datatype.
#pragma once

#include "interpose.hpp"

namespace shmsim::pmpi {

// MPI 3's query functions reject a type that was made by a large-count constructor.

inline int combiner_of(MPI_Datatype type) {
#if MPI_VERSION >= 4
  MPI_Count unused = 0;
  return ask(REAL(Type_get_envelope_c), type, &unused, &unused, &unused, &unused);
#else
  int unused = 0;
  return ask(REAL(Type_get_envelope), type, &unused, &unused, &unused);
#endif
}

inline bool is_derived(int combiner) {
  return combiner != MPI_COMBINER_NAMED && combiner != MPI_COMBINER_F90_REAL &&
         combiner != MPI_COMBINER_F90_COMPLEX && combiner != MPI_COMBINER_F90_INTEGER;
}

inline MPI_Aint extent_of(MPI_Datatype type) {
  MPI_Aint lower_bound = 0;
  return ask<MPI_Aint>(REAL(Type_get_extent), type, &lower_bound);
}

}  // namespace shmsim::pmpi
