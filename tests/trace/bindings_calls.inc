  integer :: rank, error
  double precision :: own(100), other(100)
  complex :: total(1)

  call MPI_Init(error)
  call MPI_Comm_dup(MPI_COMM_WORLD, comm, error)
  call MPI_Comm_rank(comm, rank, error)
  own = rank + 1
  total = (1, 2)
  call MPI_Irecv(other, 100, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 0, comm, requests(1), error)
  call MPI_Isend(own, 100, MPI_DOUBLE_PRECISION, 1 - rank, 0, comm, requests(2), error)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  call MPI_Allreduce(MPI_IN_PLACE, own, 100, MPI_DOUBLE_PRECISION, MPI_SUM, comm, error)
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_COMPLEX, MPI_SUM, comm, error)
  call MPI_Barrier(comm, error)
  call MPI_Comm_free(comm, error)
  call MPI_Finalize(error)
  if (any(own /= 3) .or. any(other /= 2 - rank) .or. total(1) /= (2, 4)) error stop 'wrong result'
