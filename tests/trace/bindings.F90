! The same ten calls through each Fortran binding, on two ranks. The argument names the binding.

subroutine through_header()
  implicit none
  include 'mpif.h'
  integer :: requests(2), comm
#include "bindings_calls.inc"
end subroutine

subroutine through_module()
  use mpi
  implicit none
  integer :: requests(2), comm
#include "bindings_calls.inc"
end subroutine

subroutine through_f08()
  use mpi_f08
  implicit none
  type(MPI_Request) :: requests(2)
  type(MPI_Comm) :: comm
#include "bindings_calls.inc"
end subroutine

program bindings
  implicit none
  character(len=8) :: binding
  call get_command_argument(1, binding)
  if (binding == 'header') call through_header()
  if (binding == 'module') call through_module()
  if (binding == 'f08') call through_f08()
end program
