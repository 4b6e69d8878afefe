! Makes the call that `c` describes. The two types mirror the structures in bindings.cpp.

type, bind(C) :: fortran_buffer
  type(c_ptr) :: address, counts, displacements, types
  integer(c_int) :: in_place, bottom, count
  HANDLE(MPI_Datatype) :: type
end type

type, bind(C) :: fortran_call
  character(kind=c_char) :: name(24)
  type(fortran_buffer) :: send, receive
  integer(c_int) :: peers
  HANDLE(MPI_Comm) :: comm
  HANDLE(MPI_Op) :: op
  integer(c_int) :: root, tag
  HANDLE(MPI_Request) :: request
  HANDLE(MPI_Comm) :: new_comm
  integer(c_int) :: error
end type

type(fortran_call) :: c
character(24) :: name
integer, pointer :: sbuf, rbuf
integer(COUNT_KIND) :: scount, rcount
integer(COUNT_KIND), pointer, contiguous :: scounts(:), rcounts(:)
integer(DISPLACEMENT_KIND), pointer, contiguous :: sdispls(:), rdispls(:)
HANDLE(MPI_Datatype), pointer, contiguous :: stypes(:), rtypes(:)

name = transfer(c%name, name)
scount = c%send%count
rcount = c%receive%count
call c_f_pointer(address_of(c%send), sbuf)
call c_f_pointer(address_of(c%receive), rbuf)
call c_f_pointer(c%send%counts, scounts, [c%peers])
call c_f_pointer(c%receive%counts, rcounts, [c%peers])
call c_f_pointer(c%send%displacements, sdispls, [c%peers])
call c_f_pointer(c%receive%displacements, rdispls, [c%peers])
call c_f_pointer(c%send%types, stypes, [c%peers])
call c_f_pointer(c%receive%types, rtypes, [c%peers])

associate (stype => c%send%type, rtype => c%receive%type, comm => c%comm, op => c%op, &
           root => c%root, request => c%request, error => c%error)
  select case (name)
  case ('Barrier')
    call MPI_Barrier(comm, error)
  case ('Bcast')
    call MPI_Bcast(rbuf, rcount, rtype, root, comm, error)
  case ('Gather')
    call MPI_Gather(sbuf, scount, stype, rbuf, rcount, rtype, root, comm, error)
  case ('Gatherv')
    call MPI_Gatherv(sbuf, scount, stype, rbuf, rcounts, rdispls, rtype, root, comm, error)
  case ('Scatter')
    call MPI_Scatter(sbuf, scount, stype, rbuf, rcount, rtype, root, comm, error)
  case ('Scatterv')
    call MPI_Scatterv(sbuf, scounts, sdispls, stype, rbuf, rcount, rtype, root, comm, error)
  case ('Allgather')
    call MPI_Allgather(sbuf, scount, stype, rbuf, rcount, rtype, comm, error)
  case ('Allgatherv')
    call MPI_Allgatherv(sbuf, scount, stype, rbuf, rcounts, rdispls, rtype, comm, error)
  case ('Alltoall')
    call MPI_Alltoall(sbuf, scount, stype, rbuf, rcount, rtype, comm, error)
  case ('Alltoallv')
    call MPI_Alltoallv(sbuf, scounts, sdispls, stype, rbuf, rcounts, rdispls, rtype, comm, error)
  case ('Alltoallw')
    call MPI_Alltoallw(sbuf, scounts, sdispls, stypes, rbuf, rcounts, rdispls, rtypes, comm, error)
  case ('Reduce')
    call MPI_Reduce(sbuf, rbuf, rcount, rtype, op, root, comm, error)
  case ('Allreduce')
    call MPI_Allreduce(sbuf, rbuf, rcount, rtype, op, comm, error)
  case ('Reduce_scatter')
    call MPI_Reduce_scatter(sbuf, rbuf, rcounts, rtype, op, comm, error)
  case ('Reduce_scatter_block')
    call MPI_Reduce_scatter_block(sbuf, rbuf, rcount, rtype, op, comm, error)
  case ('Scan')
    call MPI_Scan(sbuf, rbuf, rcount, rtype, op, comm, error)
  case ('Exscan')
    call MPI_Exscan(sbuf, rbuf, rcount, rtype, op, comm, error)
  case ('Ibarrier')
    call MPI_Ibarrier(comm, request, error)
  case ('Ibcast')
    call MPI_Ibcast(rbuf, rcount, rtype, root, comm, request, error)
  case ('Igather')
    call MPI_Igather(sbuf, scount, stype, rbuf, rcount, rtype, root, comm, request, error)
  case ('Iscatter')
    call MPI_Iscatter(sbuf, scount, stype, rbuf, rcount, rtype, root, comm, request, error)
  case ('Iallgather')
    call MPI_Iallgather(sbuf, scount, stype, rbuf, rcount, rtype, comm, request, error)
  case ('Ialltoallv')
    call MPI_Ialltoallv(sbuf, scounts, sdispls, stype, rbuf, rcounts, rdispls, rtype, comm, &
                        request, error)
  case ('Ireduce')
    call MPI_Ireduce(sbuf, rbuf, rcount, rtype, op, root, comm, request, error)
  case ('Iallreduce')
    call MPI_Iallreduce(sbuf, rbuf, rcount, rtype, op, comm, request, error)
  case ('Isend')
    call MPI_Isend(sbuf, scount, stype, root, c%tag, comm, request, error)
  case ('Irecv')
    call MPI_Irecv(rbuf, rcount, rtype, root, c%tag, comm, request, error)
  case ('Recv')
    call MPI_Recv(rbuf, rcount, rtype, root, c%tag, comm, MPI_STATUS_IGNORE, error)
  case ('Wait')
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  case ('Comm_dup')
    call MPI_Comm_dup(comm, c%new_comm, error)
  case ('Comm_split')
    call MPI_Comm_split(comm, root, c%tag, c%new_comm, error)
  case ('Comm_free')
    call MPI_Comm_free(comm, error)
  case ('Init')
    call MPI_Init(error)
  case ('Finalize')
    call MPI_Finalize(error)
  case default
    error = MPI_ERR_OTHER
  end select
end associate

contains

! Each binding has sentinels of its own, which the library knows by their addresses.
type(c_ptr) function address_of(buffer)
  type(fortran_buffer), intent(in) :: buffer
  address_of = buffer%address
  if (buffer%in_place /= 0) address_of = transfer(loc(MPI_IN_PLACE), address_of)
  if (buffer%bottom /= 0) address_of = transfer(loc(MPI_BOTTOM), address_of)
end function
