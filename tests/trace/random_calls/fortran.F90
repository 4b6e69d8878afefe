! One entry point for each Fortran binding. They share their body, and differ in the types of
! handles and counts.

#define HANDLE(kind) integer(c_int)
#define COUNT_KIND c_int
#define DISPLACEMENT_KIND c_int

subroutine call_through_mpif_h(c) bind(C)
  use, intrinsic :: iso_c_binding
  implicit none
  include 'mpif.h'
#include "fortran_call.inc"
end subroutine

subroutine call_through_mpi(c) bind(C)
  use, intrinsic :: iso_c_binding
  use mpi
  implicit none
#include "fortran_call.inc"
end subroutine

#undef HANDLE
#define HANDLE(kind) type(kind)

subroutine call_through_mpi_f08(c) bind(C)
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
#include "fortran_call.inc"
end subroutine

#ifdef LARGE_COUNTS
#undef COUNT_KIND
#undef DISPLACEMENT_KIND
#define COUNT_KIND MPI_COUNT_KIND
#define DISPLACEMENT_KIND MPI_ADDRESS_KIND

subroutine call_through_mpi_f08_large(c) bind(C)
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
#include "fortran_call.inc"
end subroutine
#endif
